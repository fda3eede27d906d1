// Every order of a wake against a timeout, a cancel and destruction, for every primitive.
#include <mutex>

#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/scripted_parker.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;
using namespace sylar;
using sylar::test::ScriptedParker;

namespace {

// Each subject starts unavailable. `release` makes it available once, and `available` says whether
// that is still unclaimed.

struct RacedSemaphore {
    Result<> wait() { return semaphore.wait(1h); }
    void release() { semaphore.notify(); }
    bool available() { return semaphore.tryWait(); }

    FiberSemaphore semaphore;
};

struct RacedMutex {
    RacedMutex() { mutex.lock(); }
    Result<> wait() { return mutex.lock(1h); }
    void release() { mutex.unlock(); }
    bool available() { return mutex.try_lock(); }

    FiberMutex mutex;
};

struct RacedReader {
    RacedReader() { mutex.lock(); }
    Result<> wait() { return mutex.lock_shared(1h); }
    void release() { mutex.unlock(); }
    bool available() { return mutex.try_lock(); }

    FiberSharedMutex mutex;
};

struct RacedWriter {
    RacedWriter() { mutex.lock_shared(); }
    Result<> wait() { return mutex.lock(1h); }
    void release() { mutex.unlock_shared(); }
    bool available() { return mutex.try_lock_shared(); }

    FiberSharedMutex mutex;
};

struct RacedPop {
    Result<> wait() {
        const Result<int> item = channel.pop(1h);
        return item ? Result<>() : item.error();
    }
    void release() { channel.push(1); }
    bool available() { return bool(channel.tryPop()); }

    Channel<int> channel{1};
};

struct RacedPush {
    RacedPush() { channel.push(1); }
    Result<> wait() { return channel.push(2, 1h); }
    void release() { channel.pop().value(); }
    bool available() { return bool(channel.tryPush(3)); }

    Channel<int> channel{1};
};

struct RacedSelect : RacedPop {
    Result<> wait() {
        const auto ignore = [](Result<int>) {};
        const Result<size_t> chosen = Select(1h, OnPop(other, ignore), OnPop(channel, ignore));
        return chosen ? Result<>() : chosen.error();
    }

    Channel<int> other;
};

struct RacedWaitGroup {
    Result<> wait() { return group.wait(1h); }
    void release() { group.done(); }

    WaitGroup group{1};
};

struct RacedCondition {
    Result<> wait() {
        FiberMutex mutex;
        std::unique_lock lock(mutex);
        return condition.wait(lock, 1h);
    }
    void release() { condition.notify_all(); }

    FiberConditionVariable condition;
};

/// Runs `wait` on a subject while the events of `order` happen: t(imeout), c(ancel), w(ake) and
/// d(estruction). Checks that the first of them decides.
template <class Subject>
Result<> RunRace(std::unique_ptr<Subject>& subject, const std::string& order) {
    ScriptedParker parker;
    parker.whileParked([&] {
        for (const char event : order) {
            if (event == 't') parker.expire();
            if (event == 'c') parker.cancel();
            if (event == 'w') subject->release();
            if (event == 'd') subject.reset();
        }
    });
    const Result<> result = subject->wait();
    CHECK(bool(result) == (order[0] == 'w'));
    CHECK((result == WaitError::timed_out) == (order[0] == 't'));
    CHECK((result == WaitError::cancelled) == (order[0] == 'c'));
    return result;
}

}  // namespace

TEMPLATE_TEST_CASE("what a waiter is granted is either taken or left, never lost", "[race]",
                   RacedSemaphore, RacedMutex, RacedReader, RacedWriter, RacedPop, RacedPush,
                   RacedSelect) {
    const std::string order = GENERATE("wtc", "wct", "twc", "tcw", "cwt", "ctw");
    CAPTURE(order);
    auto subject = std::make_unique<TestType>();
    const Result<> result = RunRace(subject, order);
    CHECK(subject->available() == !result);
}

TEMPLATE_TEST_CASE("a waiter that gave up leaves no trace", "[race]", RacedSemaphore, RacedMutex,
                   RacedReader, RacedWriter, RacedPop, RacedPush, RacedSelect) {
    auto subject = std::make_unique<TestType>();
    RunRace(subject, GENERATE("t", "c"));
    subject->release();
    CHECK(subject->available());
}

TEMPLATE_TEST_CASE("a primitive may be destroyed before the waiters that it woke have run",
                   "[race]", RacedSemaphore, RacedPop, RacedPush, RacedSelect, RacedWaitGroup,
                   RacedCondition) {
    const std::string order = GENERATE("wd", "wdt", "wdc", "wtd", "wcd", "twd", "cwd");
    CAPTURE(order);
    auto subject = std::make_unique<TestType>();
    RunRace(subject, order);
}

TEST_CASE("a waiter that was overtaken once is handed the mutex", "[race]") {
    FiberMutex mutex;
    mutex.lock();
    ScriptedParker parker;
    std::vector<bool> overtook;
    parker.whileParked([&] {
        mutex.unlock();
        overtook.push_back(mutex.try_lock());
        parker.expire();
    });
    CHECK(mutex.lock(1h));
    CHECK(overtook == std::vector{true, false});
    mutex.unlock();
}

TEST_CASE("a select takes only the first of two items that arrive while it is parked", "[race]") {
    Channel<int> first(1), second(1);
    ScriptedParker parker;
    parker.whileParked([&] {
        second.push(2);
        first.push(1);
    });
    int got = 0;
    const auto keep = [&](Result<int> item) { got = *item; };
    CHECK(Select(OnPop(first, keep), OnPop(second, keep)).value() == 1);
    CHECK(got == 2);
    CHECK(first.size() == 1);
    CHECK(second.size() == 0);
}

TEST_CASE("an offloaded job that ends before its caller runs again beats the timeout", "[race]") {
    ScriptedParker parker;
    auto proceed = std::make_shared<FiberSemaphore>();
    parker.whileParked([&] {
        parker.expire();
        proceed->notify();
        test::WaitUntil([] {
            const OffloadLoad load = GetOffloadLoad();
            return load.running + load.queued == 0;
        });
    });
    CHECK(Offload([proceed] { return proceed->wait() ? 7 : 0; }, 1h).value() == 7);
}
