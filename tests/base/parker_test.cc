#include "sylar/base/parker.h"

#include <future>
#include <thread>

#include "sylar/base/wait_queue.h"
#include "tests/support/catch.h"
#include "tests/support/scripted_parker.h"

using namespace std::chrono_literals;
using namespace sylar;
using sylar::test::ScriptedParker;

TEST_CASE("of a wake, a timeout and a cancel, the first decides a wait", "[parker]") {
    std::string order = "ctw";
    do {
        CAPTURE(order);
        ScriptedParker parker;
        const Waker waker = parker.prepare("test");
        bool woke = false;
        parker.whileParked([&] {
            for (const char event : order) {
                if (event == 'c') parker.cancel();
                if (event == 't') parker.expire();
                if (event == 'w') woke = waker.wake();
            }
        });
        const Result<> result = parker.park(1h);
        CHECK(woke == (order[0] == 'w'));
        CHECK(bool(result) == woke);
        CHECK((result == WaitError::timed_out) == (order[0] == 't'));
        CHECK((result == WaitError::cancelled) == (order[0] == 'c'));
        CHECK(SleepFor(1h) == WaitError::cancelled);
    } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("a wake between publishing and parking is not lost", "[parker]") {
    Parker& parker = Parker::Current();
    REQUIRE(parker.prepare("test").wake());
    CHECK(parker.park(GENERATE(Deadline::Never(), Deadline::Immediate(), Deadline(0s))));
}

TEST_CASE("a wake before parking beats a cancel that follows it", "[parker]") {
    ScriptedParker parker;
    REQUIRE(parker.prepare("test").wake());
    parker.cancel();
    CHECK(parker.park());
}

TEST_CASE("a waker from an earlier wait cannot end a later one", "[parker]") {
    ScriptedParker parker;
    const Waker stale = parker.prepare("first");
    REQUIRE(parker.park(Deadline::Immediate()) == WaitError::timed_out);

    bool woke = true;
    parker.whileParked([&] {
        woke = stale.wake();
        parker.expire();
    });
    CHECK(SleepFor(1h));
    CHECK_FALSE(woke);
}

TEST_CASE("a claimed thread stays parked past its deadline until it is resumed", "[parker]") {
    Parker& parker = Parker::Current();
    const Waker waker = parker.prepare("test");
    REQUIRE(waker.claim());
    int handedOver = 0;
    const std::jthread other([&] {
        SleepFor(5ms);
        handedOver = 1;
        waker.resume();
    });
    CHECK(parker.park(1ms));
    CHECK(handedOver == 1);
}

TEST_CASE("an uninterruptible wait ignores a cancel and a deadline scope", "[parker]") {
    ScriptedParker parker;
    parker.setScopeDeadline(Deadline::Immediate());
    if (GENERATE(false, true)) parker.cancel();
    const Waker waker = parker.prepare("test", Interruptible::no);
    parker.whileParked([&] {
        parker.cancel();
        waker.wake();
    });
    CHECK(parker.park());
    CHECK(parker.lastDeadline().isNever());
}

TEST_CASE("a shield holds a cancel back without losing it", "[parker]") {
    ScriptedParker parker;
    CHECK_FALSE(parker.setShielded(true));
    const Waker waker = parker.prepare("test");
    parker.whileParked([&] {
        parker.cancel();
        waker.wake();
    });
    CHECK(parker.park());
    CHECK(parker.checkInterrupted());
    CHECK(parker.setShielded(false));
    CHECK(parker.checkInterrupted() == WaitError::cancelled);
}

TEST_CASE("a sleep that a deadline scope cuts short fails", "[parker]") {
    ScriptedParker parker;
    const Deadline scope = 1ms;
    parker.setScopeDeadline(scope);

    SECTION("on a fiber") {
        parker.whileParked([&] { parker.expire(); });
        CHECK(SleepFor(1h) == WaitError::timed_out);
        CHECK(parker.lastDeadline() == scope);
    }
    SECTION("on a fiber that has to block its thread") {
        const ThreadBlockingScope blocking;
        CHECK(SleepFor(1h) == WaitError::timed_out);
    }
}

TEST_CASE("a thread's sleep is never short and keeps errno", "[parker]") {
    const auto end = Clock::now() + 3ms;
    errno = EDOM;
    const Result<> slept = SleepUntil(end);
    CHECK(errno == EDOM);
    CHECK(slept);
    CHECK(Clock::now() >= end);
}

TEST_CASE("a blocked thread names its wait and can be cancelled", "[parker]") {
    std::promise<Parker*> started;
    Result<> result;
    std::thread sleeper([&] {
        started.set_value(&Parker::Current());
        result = SleepUntil(Deadline::Never());
    });
    Parker& parker = *started.get_future().get();
    while (!parker.waitsFor()) std::this_thread::yield();
    CHECK(std::string(parker.waitsFor()) == "sleep");
    parker.cancel();
    sleeper.join();
    CHECK(result == WaitError::cancelled);
}

TEST_CASE("a wait queue skips a waiter whose wait has failed", "[wait_queue]") {
    Spinlock lock;
    detail::WaitQueue queue;
    ScriptedParker late, punctual;
    detail::Waiter first, second;
    queue.enqueue(first, late.prepare("first"));
    queue.enqueue(second, punctual.prepare("second"));
    REQUIRE(late.expire());
    {
        detail::WakeList woken;
        CHECK(queue.claimFirst(woken) == &second);
    }
    CHECK(queue.empty());
    CHECK(punctual.park());

    // It has been dismissed, so it must not need the lock.
    const Spinlock::Lock held(lock);
    queue.leave(first, lock);
}

TEST_CASE("a wait queue outlasts a waiter that is on its way out", "[wait_queue]") {
    Spinlock lock;
    auto queue = std::make_unique<detail::WaitQueue>();
    ScriptedParker parker;
    detail::Waiter waiter;
    queue->enqueue(waiter, parker.prepare("test"));
    REQUIRE(parker.expire());

    Spinlock::Lock held(lock);
    const std::jthread leaver([&, queue = queue.get()] { queue->leave(waiter, lock); });
    while (queue->front()) std::this_thread::yield();

    // As a waker does that saw the waiter just before it began to leave.
    detail::WakeList woken;
    CHECK_FALSE(queue->claim(waiter, woken));
    CHECK_FALSE(queue->empty());
    held.unlock();

    queue->awaitLeavers(lock);
    CHECK(queue->empty());
    queue.reset();
}
