#include <list>
#include <random>
#include <thread>
#include <vector>

#include "sylar/base/deadline.h"
#include "sylar/base/intrusive_list.h"
#include "sylar/base/result.h"
#include "sylar/base/thread_locks.h"
#include "sylar/base/wall_clock.h"
#include "tests/support/catch.h"
#include "tests/support/scripted_parker.h"

using namespace std::chrono_literals;
using namespace sylar;

namespace {

struct Item : detail::ListNode<>, detail::QueueNode {};

template <class Guard, class Lockable>
void CheckExcludes() {
    constexpr int kThreads = 4, kTurns = 20'000;
    Lockable lockable;
    volatile int total = 0;
    {
        std::vector<std::jthread> threads(kThreads);
        for (auto& thread : threads) {
            thread = std::jthread([&] {
                for (int turn = 0; turn < kTurns; ++turn) {
                    const Guard guard(lockable);
                    total = total + 1;
                }
            });
        }
    }
    CHECK(int(total) == kThreads * kTurns);
}

}  // namespace

TEST_CASE("an intrusive list behaves as std::list does", "[intrusive_list]") {
    std::mt19937 random(GENERATE(1, 2, 3));
    std::vector<Item> items(GENERATE(1, 2, 9));
    detail::List<Item> list;
    std::list<Item*> model;
    for (int step = 0; step < 2000; ++step) {
        Item& item = items[random() % items.size()];
        const bool atFront = random() % 2;
        REQUIRE(item.linked() == (std::count(model.begin(), model.end(), &item) == 1));
        if (!item.linked()) {
            atFront ? list.pushFront(item) : list.pushBack(item);
            model.insert(atFront ? model.begin() : model.end(), &item);
        } else if (atFront) {
            REQUIRE(list.popFront() == model.front());
            model.pop_front();
        } else {
            list.remove(item);
            model.remove(&item);
        }
        std::list<Item*> seen;
        for (Item& linked : list) seen.push_back(&linked);
        REQUIRE(seen == model);
    }
}

TEST_CASE("an intrusive queue keeps its order across pops and appends", "[intrusive_list]") {
    std::mt19937 random(GENERATE(1, 2, 3));
    std::vector<Item> items(2000);
    detail::Queue<Item> queues[2];
    std::list<Item*> models[2];
    for (Item& item : items) {
        const size_t side = random() % 2;
        const size_t action = random() % 5;
        if (action < 2) {
            queues[side].push(item);
            models[side].push_back(&item);
        } else if (action == 2) {
            queues[side].append(queues[1 - side]);
            models[side].splice(models[side].end(), models[1 - side]);
        } else {
            REQUIRE(queues[side].pop() == (models[side].empty() ? nullptr : models[side].front()));
            if (!models[side].empty()) models[side].pop_front();
        }
        REQUIRE(queues[1 - side].empty() == models[1 - side].empty());
    }
}

TEST_CASE("a deadline saturates instead of overflowing", "[deadline]") {
    CHECK(Deadline(std::chrono::hours::max()).isNever());
    CHECK(Deadline(Clock::duration::max()).isNever());
    CHECK(Deadline(Milliseconds(uint64_t(-1))).isNever());
    CHECK(Deadline(std::chrono::duration<double>(1e300)).isNever());
    CHECK(Deadline(std::chrono::hours::min()).expired());
    CHECK_FALSE(Deadline::Never().expired());
}

TEST_CASE("a deadline rounds up and reports the time left", "[deadline]") {
    CHECK(SaturatingDuration(std::chrono::duration<double, std::nano>(0.1)) == 1ns);
    CHECK(Deadline(1h).remaining() > 59min);
    CHECK(Deadline(-1h).remaining() == 0s);
    CHECK(Deadline::Immediate().expired());
    CHECK(ToTimespec(2500ms).tv_sec == 2);
    CHECK(ToTimespec(2500ms).tv_nsec == 500'000'000);
}

TEST_CASE("a socket timeout is for ever if negative and one try if zero", "[deadline]") {
    CHECK(Deadline::FromTimeout(-1ms).isNever());
    CHECK(Deadline::FromTimeout(0ms).isImmediate());
    CHECK_FALSE(Deadline::FromTimeout(1h).expired());
}

TEST_CASE("a time is written whole, however long or short its text", "[wall_clock]") {
    constexpr time_t kMidYear = 1'720'000'000;  // In 2024, in every zone.
    const std::string filler(GENERATE(0, 58, 59, 5000), 'x');
    CHECK(Time2Str(kMidYear, filler) == filler);
    CHECK(Time2Str(kMidYear, filler + "%Y") == filler + "2024");
}

TEST_CASE("a failed result throws its reason when asked for a value", "[result]") {
    const auto [error, code] = GENERATE(table<WaitError, int>({{WaitError::timed_out, ETIMEDOUT},
                                                               {WaitError::cancelled, ECANCELED},
                                                               {WaitError::closed, EPIPE}}));
    int thrown = 0;
    try {
        Result<int>(error).value();
    } catch (const std::system_error& exception) {
        thrown = exception.code().value();
    }
    CHECK(thrown == code);
    CHECK(*Result<std::unique_ptr<int>>(std::make_unique<int>(7)).value() == 7);
}

TEST_CASE("thread locks exclude each other's holders", "[thread_locks]") {
    CheckExcludes<Mutex::Lock, Mutex>();
    CheckExcludes<Spinlock::Lock, Spinlock>();
    CheckExcludes<RWMutex::WriteLock, RWMutex>();
}

TEST_CASE("readers share an RWMutex", "[thread_locks]") {
    RWMutex mutex;
    const RWMutex::ReadLock first(mutex);
    bool entered = false;
    std::jthread([&] {
        const RWMutex::ReadLock second(mutex);
        entered = true;
    }).join();
    CHECK(entered);
}

TEST_CASE("a guard ignores a second lock or unlock", "[thread_locks]") {
    Spinlock spinlock;
    Spinlock::Lock guard(spinlock);
    guard.lock();
    CHECK(detail::t_threadBlocking == 1);
    guard.unlock();
    guard.unlock();
    CHECK(detail::t_threadBlocking == 0);
}

TEST_CASE("a wait under a spinlock blocks the thread", "[thread_locks]") {
    test::ScriptedParker fiber;
    Spinlock spinlock;
    CHECK(&Parker::Current() == &fiber);
    const Spinlock::Lock guard(spinlock);
    CHECK(&Parker::Current() != &fiber);
}

TEST_CASE("a Semaphore blocks the thread, even on a cancelled fiber", "[thread_locks]") {
    constexpr int kTurns = 1000;
    test::ScriptedParker fiber;
    fiber.cancel();
    Semaphore ping(1), pong;
    int turns = 0;
    const std::jthread other([&] {
        for (int turn = 0; turn < kTurns; ++turn) {
            ping.wait();
            ++turns;
            pong.notify();
        }
    });
    for (int turn = 1; turn <= kTurns; ++turn) {
        pong.wait();
        CHECK(turns == turn);
        ping.notify();
    }
}
