#include <sys/resource.h>

#include <array>
#include <stdexcept>

#include "sylar/fiber/fiber.h"
#include "sylar/log.h"
#include "sylar/sync/worker_group.h"
#include "tests/support/subprocess.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

namespace {

Result<> SleepForEver() { return SleepUntil(Deadline::Never()); }

/// The first line that the library logs while `body` runs.
std::string LoggedDuring(const std::function<void()>& body) {
    struct Collector : LogAppender {
        void log(Logger::ptr, LogLevel::Level, LogEvent::ptr event) override {
            lines.push(event->getContent());
        }

        Channel<std::string> lines{SIZE_MAX};
    };
    const auto collector = std::make_shared<Collector>();
    SYLAR_LOG_NAME("system")->addAppender(collector);
    body();
    SYLAR_LOG_NAME("system")->delAppender(collector);
    return collector->lines.tryPop().value();
}

}  // namespace

TEST_CASE("join gives a task's value or its exception, once", "[spawn]") {
    Workers workers;
    auto value = spawn(workers, [item = std::make_unique<int>(7)]() mutable {
        return spawn([&] { return std::move(item); }).join();
    });
    CHECK(*value.join() == 7);
    CHECK_FALSE(value.joinable());
    CHECK_THROWS_AS(value.join(), std::logic_error);

    const auto fail = [] { throw std::range_error("out of range"); };
    CHECK_THROWS_AS(spawn(workers, fail).join(), std::range_error);
    CHECK_THROWS_AS(spawn(workers, fail).join(1h), std::range_error);
}

TEST_CASE("spawning without a scheduler says so", "[spawn]") {
    CHECK_THROWS_WITH(spawn([] {}), Containing("needs a scheduler"));
    CHECK_THROWS_WITH(TaskGroup(), Containing("needs a scheduler"));
    CHECK_THROWS_WITH(WorkerGroup::Create(1), Containing("needs a scheduler"));
}

TEST_CASE("a timed join leaves the task running and joinable", "[spawn]") {
    Workers workers;
    Channel<int> input;
    auto task = spawn(workers, [&] { return input.pop().value(); });
    CHECK(task.join(1ms) == WaitError::timed_out);
    input.push(7);
    CHECK(task.join(1h).value() == 7);
}

TEST_CASE("a cancel is sticky, before or after the task starts", "[spawn]") {
    Workers workers;
    const auto sleepTwice = [] {
        SleepForEver();
        return SleepForEver();
    };
    auto parked = workers.park(sleepTwice);
    parked.cancel();
    CHECK(parked.join() == WaitError::cancelled);
    CHECK(workers.run([&] {
        auto unstarted = spawn(sleepTwice);
        unstarted.cancel();
        return unstarted.join();
    }) == WaitError::cancelled);
}

TEST_CASE("a cancel never reaches the next task on the same fiber", "[spawn]") {
    Workers workers(2);
    int hit = 0;
    for (int turn = 0; turn < 5000 / kSlowdown; ++turn) {
        auto first = spawn(workers, [] {});
        auto second = spawn(workers, [] { return CheckInterrupted(); });
        while (!second.finished()) {
            first.cancel();
            std::this_thread::yield();
        }
        hit += !second.join();
    }
    CHECK(hit == 0);
}

TEST_CASE("a joiner that is interrupted cancels the task and waits for its end", "[spawn]") {
    Workers workers;
    auto cancelled = workers.park([] { return spawn(SleepForEver).join(); });
    cancelled.cancel();
    CHECK(cancelled.join() == WaitError::cancelled);

    const DeadlineScope scope(1ms);
    CHECK(spawn(workers, SleepForEver).join() == WaitError::cancelled);
}

TEST_CASE("a task's captures and locals are gone when join returns", "[spawn]") {
    Workers workers;
    const auto token = std::make_shared<int>();
    FiberLocal<std::shared_ptr<int>> local;
    auto task = spawn(workers, [&local, token] { *local = token; });
    task.join();
    CHECK(token.use_count() == 1);
}

TEST_CASE("a task gets the name and the stack size that it asks for", "[spawn]") {
    Workers workers;
    const auto deep = [] {
        volatile char frame[1 << 20];
        for (size_t at = 0; at < sizeof frame; at += 4096) frame[at] = 1;
        return std::string(Fiber::GetThis()->getName());
    };
    CHECK(spawn(workers, deep, {.name = "deep", .stackSize = 2 << 20}).join() == "deep");
}

TEST_CASE("options that the scheduler refuses fail the spawn and nothing else", "[spawn]") {
    Workers workers;
    CHECK_THROWS_AS(spawn(workers, [] {}, {.stackSize = SIZE_MAX}), std::invalid_argument);
    TaskGroup group(workers, 1);
    CHECK_THROWS_AS(group.spawn([] {}, {.thread = GetThreadId()}), std::invalid_argument);
    CHECK(group.spawn([] {}));
    CHECK(group.wait());
}

// The sanitizers cannot work under a limit on address space.
#if !SYLAR_ASAN && !SYLAR_TSAN
TEST_CASE("a task that can get no stack fails its joiner and its group", "[spawn]") {
    const Outcome run = RunForked([] {
        Workers workers;
        const rlimit space{size_t{512} << 20, RLIM_INFINITY};
        const TaskOptions huge{.stackSize = space.rlim_cur};
        const auto print = [](const char* who, const std::function<void()>& body) {
            try {
                body();
            } catch (const std::system_error& error) {
                std::printf("%s: %s\n", who, error.code().message().c_str());
            }
        };
        workers.run([] {});
        setrlimit(RLIMIT_AS, &space);
        print("join", [&] {
            spawn(
                workers, [] {}, huge)
                .join();
        });
        print("group", [&] { TaskGroup(workers).spawn([] {}, huge); });
    });
    CHECK_THAT(run.out, Containing("join: Cannot allocate memory\ngroup: Cannot allocate memory"));
}
#endif

TEST_CASE("a task whose handle is dropped runs on, and its exception is logged", "[spawn]") {
    const std::string line = LoggedDuring([] {
        Workers workers;
        spawn(workers, [] {
            SleepFor(1ms);
            throw std::runtime_error("nobody is listening");
        });
    });
    CHECK_THAT(line, Containing("nobody is listening"));
}

TEST_CASE("children change a parked parent's variables and end with its scope", "[group]") {
    Workers workers(GENERATE(1, 4));
    CHECK(workers.run([] {
        std::array<int, 3> slots{};
        {
            TaskGroup group;
            group.spawn([&] {
                slots[0] = 1;
                group.spawn([&] { slots[1] = SleepFor(1ms) ? 2 : 0; });
            });
            group.spawn([&] { slots[2] = 3; });
        }
        return slots;
    }) == std::array{1, 2, 3});
}

TEST_CASE("a child's exception cancels the others and reaches the parent", "[group]") {
    Workers workers(2);
    Result<> sibling;
    const auto start = [&](TaskGroup& group) {
        group.spawn([&] { (sibling = SleepForEver()).value(); });
        group.spawn([] { throw std::range_error("first"); });
    };
    SECTION("through wait, after which the group is as new") {
        TaskGroup group(workers);
        start(group);
        CHECK_THROWS_AS(group.wait(), std::range_error);
        CHECK(group.spawn([] { SleepFor(1ms).value(); }));
        CHECK(group.wait());
    }
    SECTION("through the end of the scope") {
        const auto scope = [&] {
            TaskGroup group(workers);
            start(group);
        };
        CHECK_THROWS_AS(scope(), std::range_error);
    }
    CHECK(sibling == WaitError::cancelled);
}

TEST_CASE("a parent's exception cancels and joins its children", "[group]") {
    Workers workers;
    Result<> child;
    const auto parent = [&] {
        TaskGroup group;
        group.spawn([&] { child = SleepForEver(); });
        throw std::range_error("parent");
    };
    CHECK_THROWS_AS(workers.run(parent), std::range_error);
    CHECK(child == WaitError::cancelled);
}

TEST_CASE("cancelling a parent cancels its grandchildren", "[group]") {
    Workers workers(2);
    Result<> grandchild;
    FiberSemaphore started;
    auto parent = spawn(workers, [&] {
        TaskGroup group;
        group.spawn([&] {
            TaskGroup inner;
            inner.spawn([&] {
                started.notify();
                grandchild = SleepForEver();
            });
        });
        return group.wait();
    });
    started.wait();
    parent.cancel();
    CHECK(parent.join() == WaitError::cancelled);
    CHECK(grandchild == WaitError::cancelled);
}

TEST_CASE("a deadline ends a group's children", "[group]") {
    Workers workers(2);
    TaskGroup group(workers);
    Result<> child;
    const auto body = [&] { child = SleepForEver(); };
    SECTION("they inherit a scope") {
        const DeadlineScope scope(200ms);
        REQUIRE(group.spawn(body));
        CHECK(group.wait() == WaitError::timed_out);
        CHECK(child == WaitError::timed_out);
        CHECK(group.spawn(body) == WaitError::timed_out);
    }
    SECTION("a timed wait cancels them") {
        group.spawn(body);
        CHECK(group.wait(1ms) == WaitError::timed_out);
        CHECK(child == WaitError::cancelled);
    }
}

TEST_CASE("a group runs as many children at once as its limit, and no more", "[group]") {
    Workers workers(2);
    CHECK_THROWS_AS(TaskGroup(workers, 0), std::invalid_argument);

    TaskGroup group(workers, 2);
    FiberSemaphore gate;
    std::atomic<int> started = 0;
    const auto body = [&] {
        ++started;
        gate.wait();
    };
    group.spawn(body);
    group.spawn(body);
    auto third = workers.park([&] { return group.spawn(body); });
    SECTION("a child's end makes room") {
        gate.notify(3);
        CHECK(third.join());
        CHECK(group.wait());
        CHECK(started == 3);
    }
    SECTION("a cancel refuses the child that waits") {
        group.cancel();
        CHECK(third.join() == WaitError::cancelled);
        CHECK(group.wait() == WaitError::cancelled);
        CHECK(started == 2);
    }
}

TEST_CASE("a WorkerGroup outlives a task that throws, and logs it", "[group]") {
    const std::string line = LoggedDuring([] {
        Workers workers(2);
        std::atomic<int> finished = 0;
        const WorkerGroup::ptr group = WorkerGroup::Create(2, &workers);
        group->schedule([] { throw std::runtime_error("one bad task"); });
        for (int task = 0; task < 5; ++task) group->schedule([&] { finished += !!SleepFor(1ms); });
        CHECK(group->waitAll());
        CHECK(finished == 5);
    });
    CHECK_THAT(line, Containing("one bad task"));
}
