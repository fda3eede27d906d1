#include "sylar/scheduler/scheduler.h"

#include <cfenv>
#include <deque>
#include <random>
#include <set>

#include "sylar/base/thread_locks.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

constexpr int kManyTasks = SYLAR_TSAN ? 500 : 20'000;

TEST_CASE("every task runs once, whatever the workers and whoever schedules it", "[scheduler]") {
    const size_t workers = GENERATE(1, 2, 8);
    const bool useCaller = GENERATE(false, true);
    std::atomic<int> runs{0};
    Scheduler scheduler(workers, useCaller);
    scheduler.start();
    for (int i = 0; i < kManyTasks; ++i) {
        scheduler.schedule([&] {
            Scheduler::GetThis()->schedule([&] { ++runs; });
            Fiber::YieldToReady();
            ++runs;
        });
    }
    scheduler.stop();
    CHECK(runs == 2 * kManyTasks);
}

TEST_CASE("a worker serves tasks, pinned tasks and fibers in order of arrival", "[scheduler]") {
    // With two workers the second is kept busy, so that it cannot steal.
    const size_t workers = GENERATE(1, 2);
    TestRuntime runtime(workers);
    Semaphore release;
    std::atomic<bool> occupied{workers == 1};
    if (workers == 2) {
        runtime.spawn([&] { occupied = true, release.wait(); }, 1);
    }
    WaitUntil([&] { return occupied.load(); });
    const std::string order = runtime.run(
        [&] {
            std::string seen;
            Scheduler& scheduler = runtime.manager();
            scheduler.schedule([&] { seen += 'a'; });
            scheduler.schedule([&] { seen += 'b'; }, GetThreadId());
            scheduler.schedule(std::make_shared<Fiber>([&] { seen += 'c'; }));
            scheduler.schedule([&] {
                seen += 'd';
                scheduler.schedule([&] { seen += 'f'; });
            });
            Fiber::YieldToReady();
            seen += 'e';
            Fiber::YieldToReady();
            return seen;
        },
        0);
    release.notify();
    CHECK(order == "abcdef");
}

TEST_CASE("any mix of yields and new tasks runs in order of arrival", "[scheduler]") {
    std::mt19937 random(GENERATE(1, 2, 3));
    const unsigned oneIn = GENERATE(3U, 200U);
    std::deque<int> queued;
    int started = 0;
    int turns = 0;
    int outOfOrder = 0;
    const auto takeTurn = [&](int who) {
        outOfOrder += queued.front() != who;
        queued.pop_front();
    };
    std::function<void()> startOne;
    {
        Scheduler scheduler;
        startOne = [&] {
            queued.push_back(++started);
            scheduler.schedule([&, who = started] {
                takeTurn(who);
                while (++turns < kManyTasks) {
                    if (queued.size() < 2 || random() % oneIn == 0) startOne();
                    if (random() % oneIn == 0) return;
                    queued.push_back(who);
                    Fiber::YieldToReady();
                    takeTurn(who);
                }
            });
        };
        startOne();
    }
    CHECK(turns >= kManyTasks);
    CHECK(outOfOrder == 0);
}

TEST_CASE("the caller works only inside stop, and nothing else waits for it", "[scheduler]") {
    std::atomic<int> pinnedTo{0};
    std::atomic<int> others{0};
    Scheduler scheduler(2, true);
    CHECK(Scheduler::GetThis() == &scheduler);
    scheduler.start();
    scheduler.schedule([&] { pinnedTo = GetThreadId(); }, GetThreadId());
    for (int i = 0; i < 100; ++i) scheduler.schedule([&] { ++others; });
    WaitUntil([&] { return others == 100; });
    CHECK(pinnedTo == 0);
    scheduler.stop();
    CHECK(pinnedTo == GetThreadId());
}

TEST_CASE("a pinned task stays on its thread across waits", "[scheduler]") {
    std::atomic<int> strays{0};
    Scheduler scheduler(4, false);
    scheduler.start();
    for (const int thread : scheduler.threadIds()) {
        for (int i = 0; i < 20; ++i) {
            scheduler.schedule(
                [&strays, thread] {
                    strays += gettid() != thread;
                    SleepFor(1ms);
                    Fiber::YieldToReady();
                    strays += gettid() != thread;
                },
                thread);
        }
    }
    CHECK_THROWS_WITH(scheduler.schedule([] {}, GetThreadId()), Containing("is not a worker"));
    scheduler.stop();
    CHECK(strays == 0);
}

TEST_CASE("an idle worker takes the tasks of one that never yields", "[scheduler]") {
    TestRuntime runtime(2);
    runtime.run([&] {
        std::atomic<int> done{0};
        for (int i = 0; i < 1000; ++i) runtime.manager().schedule([&] { ++done; });
        while (done < 1000) sched_yield();
    });
    const auto stats = runtime.manager().stats();
    CHECK(stats[0].steals + stats[1].steals >= 1000);
}

TEST_CASE("switchTo moves a fiber, with its errno and exceptions", "[scheduler]") {
    TestRuntime runtime(3);
    const std::vector<int> threads = runtime.manager().threadIds();
    const auto visited = runtime.run([&] {
        std::vector<int> seen;
        try {
            try {
                throw 7;
            } catch (...) {
                for (const int thread : threads) {
                    runtime.manager().switchTo(thread);
                    seen.push_back(gettid());
                }
                throw;
            }
        } catch (int thrown) {
            return thrown == 7 ? seen : std::vector<int>();
        }
    });
    CHECK(visited == threads);
    CHECK_THROWS_AS(runtime.manager().switchTo(), std::logic_error);
}

TEST_CASE("the library's inline code follows a fiber to its new thread", "[scheduler]") {
    CHECK(RunProgram({BinPath("moving_fiber")}).exitCode == 0);
}

TEST_CASE("a scheduler does not stop while its fiber is visiting another", "[scheduler]") {
    TestRuntime elsewhere;
    bool wasElsewhere = false;
    bool cameBack = false;
    Scheduler home(1, true);
    home.schedule([&] {
        {
            const SchedulerSwitcher visit(&elsewhere.manager());
            SleepFor(20ms);
            wasElsewhere = Scheduler::GetThis() == &elsewhere.manager();
        }
        cameBack = Scheduler::GetThis() == &home;
    });
    home.stop();
    CHECK(wasElsewhere);
    CHECK(cameBack);
}

TEST_CASE("stop waits for a fiber that another thread will wake", "[scheduler]") {
    std::atomic<Waker*> published{nullptr};
    int destructions = 0;
    Scheduler scheduler(GENERATE(1, 3), GENERATE(false, true));
    scheduler.schedule([&] {
        try {
            throw std::shared_ptr<void>(nullptr, [&](void*) { ++destructions; });
        } catch (...) {
            Waker waker = Parker::Current().prepare("test");
            published = &waker;
            Parker::Current().park();
        }
    });
    std::jthread outsider([&] {
        WaitUntil([&] { return published != nullptr; });
        SleepFor(20ms);
        Waker(*published.load()).wake();
    });
    scheduler.stop();
    CHECK(destructions == 1);
}

TEST_CASE("work scheduled before start or after stop is not lost", "[scheduler]") {
    std::atomic<int> runs{0};
    {
        Scheduler scheduler(2, GENERATE(false, true));
        scheduler.schedule([&] { ++runs; });
        scheduler.stop();
        CHECK(runs == 1);
        scheduler.schedule([&] { ++runs; });
    }
    CHECK(runs == 2);
}

TEST_CASE("a scheduler can be destroyed as soon as an outsider's task has run", "[scheduler]") {
    for (int round = 0; round < (SYLAR_TSAN ? 30 : 300); ++round) {
        auto scheduler = std::make_unique<Scheduler>(1 + round % 2, false);
        scheduler->start();
        Semaphore ran;
        const std::jthread outsider(
            [&, raw = scheduler.get()] { raw->schedule([&] { ran.notify(); }); });
        ran.wait();
        scheduler.reset();
    }
    CHECK(Fiber::TotalFibers() == 0);
}

TEST_CASE("a held fiber resumes when scheduled, even if that came first", "[scheduler]") {
    TestRuntime runtime(2);
    CHECK(runtime.run([&] {
        const int home = gettid();
        runtime.manager().schedule(Fiber::GetThis());
        SleepFor(2ms);
        Fiber::YieldToHold();
        runtime.manager().addTimer(
            1, [&, self = Fiber::GetThis()] { runtime.manager().schedule(self); });
        Fiber::YieldToHold();
        return gettid() == home;
    }));
}

TEST_CASE("a held fiber that nobody can resume is unwound, and stop returns", "[scheduler]") {
    const bool keptForAWhile = GENERATE(false, true);
    std::atomic<bool> unwound{false};
    bool continued = false;
    Fiber::ptr kept;
    Semaphore holding;
    Scheduler scheduler(1, false);
    scheduler.start();
    scheduler.schedule([&] {
        const std::shared_ptr<void> guard(nullptr, [&](void*) { unwound = true; });
        if (keptForAWhile) kept = Fiber::GetThis();
        scheduler.schedule([&] { holding.notify(); });
        Fiber::YieldToHold();
        continued = true;
    });
    holding.wait();
    kept.reset();
    scheduler.stop();
    CHECK(unwound);
    CHECK_FALSE(continued);
    CHECK(Fiber::TotalFibers() == 0);
}

TEST_CASE("stop waits for a fiber parked in a handler, whose exception dies once", "[scheduler]") {
    const bool abandoned = GENERATE(false, true);
    const auto token = std::make_shared<int>();
    long heldInHandler = 0;
    Scheduler scheduler;
    scheduler.schedule([&] {
        try {
            throw std::shared_ptr<int>(token);
        } catch (...) {
            SleepFor(1ms);
            heldInHandler = token.use_count();
            if (abandoned) Fiber::YieldToHold();
        }
    });
    scheduler.stop();
    CHECK(heldInHandler == 2);
    CHECK(token.use_count() == 1);
}

TEST_CASE("a task inherits nothing from the one before it on the same fiber", "[scheduler]") {
    std::set<uint64_t> ids;
    int rounding = -1;
    Result<> slept = WaitError::closed;
    std::string name = "unset";
    Scheduler scheduler(1, true);
    scheduler.schedule(
        [&] {
            ids.insert(GetFiberId());
            std::fesetround(FE_UPWARD);
            Parker::Current().cancel();
            Parker::Current().setScopeDeadline(Deadline::Immediate());
            throw 1;
        },
        {.name = "first"});
    scheduler.schedule([&] {
        ids.insert(GetFiberId());
        rounding = std::fegetround();
        slept = SleepFor(1ms);
        name = Fiber::GetThis()->getName();
    });
    scheduler.stop();
    CHECK(ids.size() == 2);
    CHECK(rounding == FE_TONEAREST);
    CHECK(slept);
    CHECK(name.empty());
}

TEST_CASE("sleeps under a plain scheduler overlap and never end early", "[scheduler]") {
    int early = 0;
    int sleeping = 0;
    int mostAtOnce = 0;
    Scheduler scheduler(1, true);
    for (int i = 0; i < 100; ++i) {
        scheduler.schedule([&, span = std::chrono::microseconds(i * 137 + 1)] {
            mostAtOnce = std::max(mostAtOnce, ++sleeping);
            const auto start = Clock::now();
            SleepFor(span);
            early += Clock::now() - start < span;
            --sleeping;
        });
    }
    scheduler.stop();
    CHECK(early == 0);
    CHECK(mostAtOnce > 1);
}

TEST_CASE("fibers that only yield, or only fail, do not starve a sleeper", "[scheduler]") {
    bool woke = false;
    Scheduler scheduler(1, true);
    scheduler.schedule([&] {
        while (!woke) Fiber::YieldToReady();
    });
    scheduler.schedule([&] {
        Parker::Current().cancel();
        while (!woke) SleepFor(1h);
    });
    scheduler.schedule([&] { woke = static_cast<bool>(SleepFor(5ms)); });
    scheduler.stop();
    CHECK(woke);
}

TEST_CASE("large and move-only callables are run and destroyed", "[scheduler]") {
    const auto token = std::make_shared<int>(0);
    Scheduler scheduler(1, true);
    scheduler.schedule([token, big = std::array<char, 500>{3}] { *token += big[0]; });
    scheduler.schedule([token, owned = std::make_unique<int>(4)] { *token += *owned; });
    const std::vector<std::function<void()>> batch(2, [&] { *token += 10; });
    scheduler.schedule(batch.begin(), batch.end());
    scheduler.stop();
    CHECK(*token == 27);
    CHECK(token.use_count() == 1);
}

TEST_CASE("a scheduler with use_caller can run inside another's fiber", "[scheduler]") {
    TestRuntime runtime;
    CHECK(runtime.run([&] {
        bool ran = false;
        {
            IOManager inner(1, true);
            inner.schedule([&] { ran = SleepFor(1ms) && IOManager::GetThis() == &inner; });
        }
        return ran && SleepFor(1ms) && IOManager::GetThis() == &runtime.manager();
    }));
}

TEST_CASE("an idle worker sleeps until it is woken, and is tickled once", "[scheduler]") {
    TestRuntime runtime;
    runtime.run([] {});
    SleepFor(20ms);
    WaitUntil([&] { return runtime.manager().stats()[0].fibers == 0; });
    const WorkerStats before = runtime.manager().stats()[0];
    SleepFor(100ms);
    CHECK(runtime.manager().stats()[0].waits <= before.waits + 1);

    Semaphore release;
    runtime.manager().schedule([&] { release.wait(); });
    for (int i = 0; i < 100; ++i) runtime.manager().schedule([] {});
    const WorkerStats after = runtime.manager().stats()[0];
    release.notify();
    CHECK(after.wakeUps <= before.wakeUps + 1);
}

}  // namespace
}  // namespace sylar::test
