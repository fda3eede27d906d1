#include "sylar/timer/timer.h"

#include <random>

#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

TEST_CASE("the wheel agrees with a sorted map, at every scale of time", "[timer]") {
    constexpr auto kTick = 16384ns;
    struct Entry : detail::WheelEntry {
        Clock::time_point due;
    };
    std::mt19937_64 random(GENERATE(1, 2, 3, 4));
    const auto someSpan = [&](int bits) {
        return Clock::duration(random() >> (63 - random() % bits));
    };
    Clock::time_point now(someSpan(58));
    detail::TimingWheel wheel(now);
    std::vector<Entry> entries(200);
    size_t early = 0;
    size_t missed = 0;
    size_t misordered = 0;
    size_t expired = 0;

    for (int step = 0; step < 5000; ++step) {
        Entry& entry = entries[random() % entries.size()];
        if (entry.linked()) wheel.remove(entry);
        entry.due = now + someSpan(60);
        wheel.add(entry, entry.due);
        now += someSpan(40);
        Clock::time_point last;
        while (auto* popped = static_cast<Entry*>(wheel.popExpired(now))) {
            early += popped->due > now;
            misordered += popped->due + kTick < std::exchange(last, popped->due);
            ++expired;
        }
        const Deadline next = wheel.next();
        missed += next.when() <= now;
        for (const Entry& each : entries) {
            missed += each.linked() && (each.due + kTick <= now || each.due + kTick < next.when());
        }
    }
    CHECK(expired > 1000);
    CHECK(early == 0);
    CHECK(missed == 0);
    CHECK(misordered == 0);
}

TEST_CASE("timers fire in order and never early", "[timer]") {
    std::vector<int> order;
    int early = 0;
    {
        IOManager manager;
        const auto start = Clock::now();
        for (const int micros : {9000, 0, 3000, 450, 6000}) {
            const auto due = start + std::chrono::microseconds(micros) + 20ms;
            manager.addTimer(due - Clock::now(), [&, due, micros] {
                early += Clock::now() < due;
                order.push_back(micros);
            });
        }
    }
    CHECK(order == std::vector<int>{0, 450, 3000, 6000, 9000});
    CHECK(early == 0);
}

TEST_CASE("an hour's jump of the wall clock moves no sleep or timer", "[timer]") {
    CHECK(RunProgram({BinPath("wall_clock_jump"), GENERATE("3600", "-3600")}).exitCode == 0);
}

TEST_CASE("the longest durations do not wrap round to now", "[timer]") {
    TestRuntime runtime;
    std::atomic<int> fired{0};
    const auto count = [&] { ++fired; };
    const std::vector<Timer::ptr> timers = {
        runtime.manager().addTimer(UINT64_MAX, count),
        runtime.manager().addTimer(uint64_t{1} << 63, count, true),
        runtime.manager().addTimer(std::chrono::hours::max(), count),
        runtime.manager().addTimer(Clock::duration::max() - 1ns, count)};
    runtime.run([] { SleepFor(5ms); });
    for (const Timer::ptr& timer : timers) CHECK(timer->cancel());
    CHECK(fired == 0);
}

TEST_CASE("a recurring timer keeps to multiples of its interval", "[timer]") {
    // A manager with a clock of our own.
    struct Manual : TimerManager {
        Manual() : TimerManager(1) {}
        using TimerManager::nextTimer, TimerManager::RunTimer, TimerManager::takeDueTimer;
        size_t shardForCaller() const noexcept override { return 0; }
        void onEarlierTimer(size_t) noexcept override {}
        void onLastTimerGone(size_t) noexcept override {}
    } manager;
    int runs = 0;
    const Timer::ptr timer = manager.addTimer(
        1s, [&] { ++runs; }, true);
    const auto first = manager.nextTimer(0).when();
    for (const auto lateness : {300ms, 1700ms, 5100ms}) {
        Manual::RunTimer(*manager.takeDueTimer(0, first + lateness));
        CHECK_FALSE(manager.takeDueTimer(0, first + lateness));
        const auto next = manager.nextTimer(0).when() - first;
        CHECK(std::chrono::round<std::chrono::milliseconds>(next) ==
              std::chrono::ceil<std::chrono::seconds>(lateness));
    }
    CHECK(runs == 3);

    const Timer::ptr due = manager.takeDueTimer(0, first + 1min);
    CHECK(timer->cancel());
    Manual::RunTimer(*due);
    CHECK(runs == 3);
}

TEST_CASE("a recurring timer never overlaps itself, and can cancel itself", "[timer]") {
    std::atomic<int> inside{0};
    std::atomic<int> overlaps{0};
    std::atomic<int> runs{0};
    {
        IOManager manager(2, false);
        const auto timer = std::make_shared<Timer::ptr>();
        const auto tick = [&, timer] {
            overlaps += ++inside > 1;
            SleepFor(3ms);
            --inside;
            if (++runs == 5) (*timer)->cancel();
        };
        *timer = manager.addTimer(1h, tick, true);
        (*timer)->reset(1, true);
    }
    CHECK(runs == 5);
    CHECK(overlaps == 0);
}

TEST_CASE("refresh and reset move a timer, from any thread, until it is over", "[timer]") {
    Timer::ptr timer;
    Clock::time_point refreshed;
    Clock::time_point fired;
    {
        IOManager manager(1, false);
        timer = manager.addTimer(1h, [&] { fired = Clock::now(); });
        SleepFor(10ms);
        refreshed = Clock::now();
        CHECK(timer->refresh());
        CHECK(timer->reset(20ms, false));
    }
    CHECK(fired - refreshed >= 20ms);
    CHECK_FALSE(timer->cancel());
    CHECK_FALSE(timer->refresh());
    CHECK_FALSE(timer->reset(1, true));
}

TEST_CASE("a condition timer runs only while its condition lives", "[timer]") {
    auto condition = std::make_shared<int>();
    int runs = 0;
    {
        IOManager manager;
        manager.addConditionTimer(
            1, [&] { runs += 100; }, std::weak_ptr<void>());
        manager.addConditionTimer(
            1ms,
            [&] {
                if (++runs == 3) condition.reset();
            },
            condition, true);
    }
    CHECK(runs == 3);
}

TEST_CASE("cancelling the last timer lets a waiting destructor return", "[timer]") {
    std::atomic<bool> fired{false};
    std::jthread canceller;
    {
        IOManager manager(2, GENERATE(false, true));
        canceller = std::jthread([timer = manager.addTimer(1h, [&] { fired = true; })] {
            SleepFor(20ms);
            timer->cancel();
        });
    }
    CHECK_FALSE(fired);
}

TEST_CASE("a timer raced by its cancellation either runs or is cancelled", "[timer]") {
    constexpr int kRounds = SYLAR_TSAN ? 1000 : 10'000;
    std::atomic<int> ran{0};
    int cancelled = 0;
    {
        IOManager manager(2, false);
        std::mt19937 random(5);
        for (int round = 0; round < kRounds; ++round) {
            const Timer::ptr timer = manager.addTimer(0, [&] { ++ran; });
            for (const Deadline pause = random() % 80 * 1us; !pause.expired();) {
            }
            cancelled += timer->cancel();
        }
    }
    CHECK(ran + cancelled == kRounds);
}

}  // namespace
}  // namespace sylar::test
