#include <deque>
#include <mutex>
#include <shared_mutex>

#include "sylar/fiber/fiber.h"
#include "tests/support/subprocess.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

TEMPLATE_TEST_CASE("a lock excludes fibers and threads, even across waits", "[locks]", FiberMutex,
                   FiberSharedMutex) {
    constexpr int kHolders = 8, kTurns = 5000 / kSlowdown;
    Workers workers(GENERATE(1, 4));
    TestType mutex;
    int total = 0;
    workers.runMany(kHolders, [&](int index) {
        for (int turn = 0; turn < kTurns; ++turn) {
            std::unique_lock lock(mutex, std::defer_lock);
            if (index % 3 == 2) {
                while (!lock.try_lock_for(20us)) {
                }
            } else {
                lock.lock();
            }
            const int seen = total;
            if (index > 0 && turn % 16 == 0) Fiber::YieldToReady();
            total = seen + 1;
        }
    });
    CHECK(total == kHolders * kTurns);
}

TEMPLATE_TEST_CASE("a timed lock gives up, on any clock", "[locks]", FiberMutex, FiberSharedMutex) {
    Workers workers;
    TestType mutex;
    const std::lock_guard held(mutex);
    const auto start = Clock::now();
    CHECK_FALSE(workers.run([&] {
        return mutex.try_lock() || mutex.try_lock_for(2ms) ||
               mutex.try_lock_until(std::chrono::system_clock::now() + 2ms);
    }));
    CHECK(Clock::now() - start >= 3ms);
}

TEMPLATE_TEST_CASE("a plain lock holds on through a cancel", "[locks]", FiberMutex,
                   FiberSharedMutex) {
    Workers workers;
    TestType mutex;
    mutex.lock();
    auto waiter = workers.park([&] {
        const std::lock_guard lock(mutex);
        return CheckInterrupted();
    });
    waiter.cancel();
    CHECK(waiter.waitsFor() != nullptr);
    mutex.unlock();
    CHECK(waiter.join() == WaitError::cancelled);
}

TEST_CASE("std::scoped_lock takes mutexes in opposite orders without deadlock", "[locks]") {
    Workers workers(2);
    FiberMutex mutexes[2];
    int total = 0;
    workers.runMany(4, [&](int index) {
        for (int turn = 0; turn < 500; ++turn) {
            const std::scoped_lock lock(mutexes[index % 2], mutexes[1 - index % 2]);
            ++total;
        }
    });
    CHECK(total == 2000);
}

TEST_CASE("misuse of a lock or a wait group aborts with the reason", "[locks]") {
    CHECK_THAT(RunForked([] { FiberMutex().unlock(); }).err, Containing("not locked"));
    CHECK_THAT(RunForked([] { FiberSharedMutex().unlock(); }).err, Containing("no writer"));
    CHECK_THAT(RunForked([] { FiberSharedMutex().unlock_shared(); }).err, Containing("no reader"));
    CHECK_THAT(RunForked([] { WaitGroup().done(); }).err, Containing("more often"));
}

TEST_CASE("readers share, and those behind a writer wait for it", "[locks]") {
    Workers workers;
    FiberSharedMutex mutex;
    std::shared_lock first(mutex);
    CHECK(workers.run([&] { return std::shared_lock(mutex, 1h).owns_lock(); }));

    int value = 0;
    auto writer = workers.park([&] {
        const std::lock_guard lock(mutex);
        value = 1;
    });
    auto reader = workers.park([&] {
        const std::shared_lock lock(mutex);
        return value;
    });
    first.unlock();
    CHECK(reader.join() == 1);
    writer.join();
}

TEST_CASE("a writer that gives up lets in the readers behind it", "[locks]") {
    Workers workers;
    FiberSharedMutex mutex;
    const std::shared_lock first(mutex);
    auto writer = workers.park([&] { return mutex.lock(1h); });
    auto reader = workers.park([&] { const std::shared_lock lock(mutex); });
    writer.cancel();
    CHECK(writer.join() == WaitError::cancelled);
    CHECK(reader.join(30s));
}

TEST_CASE("a timed reader gives up on a held lock, and a writer can still take it", "[locks]") {
    Workers workers;
    FiberSharedMutex mutex;
    std::unique_lock held(mutex);
    CHECK(workers.run([&] { return mutex.lock_shared(1ms); }) == WaitError::timed_out);
    auto writer = workers.park([&] { const std::lock_guard lock(mutex); });
    held.unlock();
    CHECK(writer.join(30s));
}

TEST_CASE("readers never see a writer's half-done change", "[locks]") {
    Workers workers(4);
    FiberSharedMutex mutex;
    int left = 0, right = 0;
    std::atomic<int> torn = 0;
    workers.runMany(8, [&](int index) {
        for (int turn = 0; turn < 5000 / kSlowdown; ++turn) {
            if (index % 4 == 1) {
                const std::lock_guard lock(mutex);
                ++left;
                Fiber::YieldToReady();
                ++right;
            } else if (const std::shared_lock lock(mutex, 10us); lock) {
                torn += left != right;
            }
        }
    });
    CHECK(torn == 0);
    CHECK(right == 2 * (5000 / kSlowdown));
}

TEST_CASE("a condition variable carries every item from producers to consumers", "[locks]") {
    constexpr int kItems = 5000 / kSlowdown;
    Workers workers(GENERATE(1, 4));
    FiberMutex mutex;
    FiberConditionVariable filled;
    std::deque<int> items;
    int total = 0;
    workers.runMany(8, [&](int index) {
        for (int turn = 0; turn < kItems; ++turn) {
            std::unique_lock lock(mutex);
            if (index < 4) {
                filled.wait(lock, [&] { return !items.empty(); }).value();
                total += items.front();
                items.pop_front();
            } else {
                items.push_back(1);
                filled.notify_one();
            }
        }
    });
    CHECK(total == 4 * kItems);
}

TEST_CASE("a failed condition wait holds its lock and tests its predicate again", "[locks]") {
    Workers workers;
    FiberMutex mutex;
    FiberConditionVariable condition;
    bool ready = false;
    auto waiter = workers.park([&] {
        FiberMutex::Lock lock(mutex);
        const Result<> result = condition.wait(lock, [&] { return ready; });
        return std::pair(result, mutex.try_lock());
    });
    const bool becomesReady = GENERATE(false, true);
    {
        const std::lock_guard lock(mutex);
        waiter.cancel();
        ready = becomesReady;
    }
    const auto [result, wasFree] = waiter.join();
    CHECK(bool(result) == becomesReady);
    CHECK_FALSE(wasFree);
}

TEST_CASE("notify_one passes over a cancelled waiter and wakes one other", "[locks]") {
    Workers workers;
    FiberMutex mutex;
    FiberConditionVariable condition;
    const auto wait = [&] {
        std::unique_lock lock(mutex);
        return condition.wait(lock);
    };
    auto first = workers.park(wait), second = workers.park(wait), third = workers.park(wait);
    first.cancel();
    condition.notify_one();
    CHECK(first.join() == WaitError::cancelled);
    CHECK(second.join());
    CHECK(third.waitsFor() != nullptr);
    condition.notify_all();
    CHECK(third.join());
}

TEST_CASE("a semaphore serves waiters in order and keeps spare permits", "[locks]") {
    Workers workers;
    FiberSemaphore semaphore;
    const auto wait = [&] { return semaphore.wait(); };
    auto first = workers.park(wait), second = workers.park(wait);
    semaphore.notify();
    CHECK_FALSE(semaphore.tryWait());
    CHECK(first.join());
    CHECK(second.waitsFor() != nullptr);
    semaphore.notify(3);
    CHECK(second.join());
    {
        const std::lock_guard permit(semaphore);
        CHECK(semaphore.getConcurrency() == 1);
    }
    CHECK(semaphore.getConcurrency() == 2);
}

TEST_CASE("a wait group releases all its waiters at zero and can be used again", "[locks]") {
    Workers workers(2);
    WaitGroup group;
    CHECK(group.wait());
    for (int round = 0; round < 2; ++round) {
        group.add(2);
        const auto wait = [&] { return group.wait(); };
        auto first = workers.park(wait), second = workers.park(wait);
        group.done();
        CHECK(group.wait(1ms) == WaitError::timed_out);
        group.done();
        CHECK(first.join());
        CHECK(second.join());
    }
}
