// What belongs to a task: its deadline scope, its cancellation and its locals.
#include <mutex>

#include "sylar/fiber/fiber.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

namespace {

/// Calls a function when it is destroyed.
struct Farewell {
    ~Farewell() {
        if (say) say();
    }

    std::function<void()> say;
};

}  // namespace

TEST_CASE("a deadline scope bounds every kind of wait", "[scope]") {
    const auto timeouts = [] {
        Channel<int> channel;
        FiberMutex held, mutex;
        FiberSharedMutex shared;
        FiberConditionVariable condition;
        std::scoped_lock holding(held, shared);
        std::unique_lock lock(mutex);
        const std::function<WaitError()> waits[] = {
            [] { return SleepFor(1h).error(); },
            [] { return FiberSemaphore().wait().error(); },
            [] { return WaitGroup(1).wait().error(); },
            [&] { return channel.pop().error(); },
            [&] { return channel.push(1).error(); },
            [&] { return Select(OnPop(channel, [](Result<int>) {})).error(); },
            [&] { return held.lock(1h).error(); },
            [&] { return shared.lock_shared(1h).error(); },
            [&] { return condition.wait(lock).error(); },
        };
        int count = 0;
        for (const auto& wait : waits) {
            const DeadlineScope scope(1ms);
            count += wait() == WaitError::timed_out && scope.expired();
        }
        return count;
    };
    CHECK(timeouts() == 9);
    CHECK(Workers().run(timeouts) == 9);
}

TEST_CASE("an inner scope can only shorten the time, and only while it lasts", "[scope]") {
    const Deadline hour = 1h;
    {
        const DeadlineScope outer(hour);
        {
            const DeadlineScope longer(2h);
            CHECK(DeadlineScope::Current() == hour);
            const DeadlineScope shorter(0s);
            CHECK(CheckInterrupted() == WaitError::timed_out);
        }
        CHECK(DeadlineScope::Current() == hour);
        CHECK(CheckInterrupted());
    }
    CHECK(DeadlineScope::Current().isNever());
}

TEST_CASE("a scope does not leak into other fibers of its worker", "[scope]") {
    Workers workers;
    auto scoped = workers.park([] {
        const DeadlineScope scope(1h);
        SleepFor(2h);
    });
    CHECK(workers.run(DeadlineScope::Current).isNever());
    scoped.cancel();
}

TEST_CASE("a shield lets a cancelled task wait, within its own deadline", "[scope]") {
    Workers workers;
    auto task = workers.park([] {
        SleepFor(1h);
        const DeadlineScope expired(0s);
        std::vector<Result<>> results;
        {
            const CancellationShield shield;
            results.push_back(SleepFor(1ms));
            const CancellationShield inner(1ms);
            results.push_back(SleepFor(1h));
        }
        results.push_back(SleepFor(1h));
        return results;
    });
    task.cancel();
    const auto results = task.join();
    CHECK(results[0]);
    CHECK(results[1] == WaitError::timed_out);
    CHECK(results[2] == WaitError::cancelled);
}

TEST_CASE("a task that ignores its failing waits does not starve its worker", "[scope]") {
    Workers workers;
    const bool cancels = GENERATE(true, false);
    std::atomic<bool> stop = false;
    auto stubborn = spawn(workers, [&] {
        const DeadlineScope scope(cancels ? Deadline::Never() : Deadline(0s));
        while (!stop) FiberSemaphore().wait();
    });
    if (cancels) stubborn.cancel();
    auto other = spawn(workers, [&] { stop = true; });
    CHECK(other.join(10s));
    stop = true;
    stubborn.join();
}

TEST_CASE("each fiber and thread has its own local, and each task a fresh one", "[local]") {
    Workers workers(GENERATE(1, 4));
    const FiberLocal<int> local([] { return -1; });
    std::atomic<int> wrong = 0;
    for (int round = 0; round < 2; ++round) {
        workers.runMany(20, [&](int index) {
            wrong += local.find() != nullptr || *local != -1;
            *local = index;
            SleepFor(1ms);
            wrong += *local != index;
        });
    }
    CHECK(wrong == 0);
}

TEST_CASE("locals end newest first, and may wait and use each other meanwhile", "[local]") {
    FiberLocal<Farewell> newer, older, late;
    std::string said;
    const auto body = [&] {
        older->say = [&] { said += "older "; };
        newer->say = [&] {
            SleepFor(1ms);
            said += older.find() ? "newer " : "alone ";
            late->say = [&] { said += "late "; };
        };
    };
    SECTION("with a plain task") { Workers().schedule(body); }
    SECTION("with a thread") { std::thread(body).join(); }
    CHECK(said == "newer late older ");
}

TEST_CASE("a new local never sees the value of one that was destroyed", "[local]") {
    Workers workers;
    auto local = std::make_unique<FiberLocal<int>>();
    FiberSemaphore replaced;
    auto task = workers.park([&] {
        **local = 7;
        replaced.wait();
        return **local;
    });
    local.reset();
    local = std::make_unique<FiberLocal<int>>();
    replaced.notify();
    CHECK(task.join() == 0);
}

TEST_CASE("a local can be reset, and is made again after its maker throws", "[local]") {
    int made = 0;
    const FiberLocal<int> local([&] { return ++made == 1 ? throw std::range_error("no") : made; });
    CHECK_THROWS_AS(local.get(), std::range_error);
    CHECK(*local == 2);
    local.reset();
    CHECK(*local == 3);
}
