// Faults in waking that only show under load, with real workers and real timers.
#include <sys/mman.h>

#include <mutex>
#include <random>

#include "sylar/fiber/stack_guard.h"
#include "sylar/io/calls.h"
#include "sylar/io/iomanager.h"
#include "tests/support/socket_pair.h"
#include "tests/sync/workers.h"

using namespace std::chrono_literals;
using namespace sylar;
using namespace sylar::test;

namespace {

/// Without them a process has room for some 32,000 stacks.
bool KernelHasLightGuards() {
    const size_t size = getpagesize();
    void* page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const bool guarded = detail::InstallLightGuard(static_cast<char*>(page), size);
    munmap(page, size);
    return guarded;
}

}  // namespace

TEST_CASE("fibers that bounce a byte on 8 workers stay on their threads", "[waking]") {
    constexpr int kTurns = 1000 / kSlowdown;
    std::vector<SocketPair> pairs(64);
    for (SocketPair& pair : pairs) pair = SocketPair::Unix();
    std::atomic<int> good = 0;
    IOManager manager(8, false);
    TaskGroup group(manager);
    for (const SocketPair& pair : pairs) {
        for (const bool serves : {true, false}) {
            group.spawn([&good, serves, fd = (serves ? pair.left : pair.right).get()] {
                const pid_t home = GetThreadId();
                char ball = 0;
                for (int turn = 0; turn < kTurns; ++turn) {
                    if (serves) io::Write(fd, &(ball = char(turn)), 1);
                    good += io::Read(fd, &ball, 1) == 1 && ball == char(turn) && gettid() == home;
                    if (!serves) io::Write(fd, &ball, 1);
                }
            });
        }
    }
    CHECK(group.wait(60s));
    CHECK(good == 2 * 64 * kTurns);
}

TEST_CASE("a fiber that ignores a cancelled read learns of it at its next wait", "[waking]") {
    const SocketPair pair = SocketPair::Unix();
    IOManager manager(1, false);
    auto reader = spawn(manager, [fd = pair.left.get()] {
        char byte = 0;
        const int error = io::Read(fd, &byte, 1) < 0 ? errno : 0;
        return std::pair(error, FiberSemaphore().wait());
    });
    WaitUntil([&] { return reader.waitsFor(); });
    reader.cancel();
    const auto [error, next] = reader.join();
    CHECK(error == ECANCELED);
    CHECK(next == WaitError::cancelled);
}

TEST_CASE("timed waits notified near their deadline each end once", "[waking]") {
    constexpr int kWaiters = 1000 / kSlowdown, kTurns = 1000;
    Workers workers(2);
    struct Lane {
        FiberSemaphore semaphore;
        std::atomic<Clock::time_point> due{Clock::time_point::max()};
        size_t posted = 0, taken = 0, expired = 0, early = 0;
    };
    std::vector<Lane> lanes(kWaiters);
    {
        const std::jthread notifier([&](const std::stop_token& stop) {
            std::minstd_rand random(1);
            for (; !stop.stop_requested(); std::this_thread::yield()) {
                for (Lane& lane : lanes) {
                    auto due = lane.due.load();
                    if (due > Clock::now() + 50us) continue;
                    if (!lane.due.compare_exchange_strong(due, Clock::time_point::max())) continue;
                    if (random() % 4 == 0) continue;
                    ++lane.posted;
                    lane.semaphore.notify();
                }
            }
        });
        TaskGroup group(workers);
        for (Lane& lane : lanes) {
            group.spawn([&lane] {
                for (int turn = 0; turn < kTurns; ++turn) {
                    const auto due = lane.due = Clock::now() + 200us;
                    const bool taken = bool(lane.semaphore.wait(due));
                    ++(taken ? lane.taken : lane.expired);
                    lane.early += !taken && Clock::now() < due;
                    if (turn % 16 != 0) continue;

                    // A second wake-up from the wait above would cut this short.
                    const auto end = Clock::now() + 200us;
                    lane.early += !SleepUntil(end) || Clock::now() < end;
                }
            });
        }
    }
    size_t taken = 0, expired = 0;
    for (const Lane& lane : lanes) {
        REQUIRE(lane.early == 0);
        REQUIRE(lane.taken + lane.semaphore.getConcurrency() == lane.posted);
        taken += lane.taken;
        expired += lane.expired;
    }
    CHECK(taken > 0);
    CHECK(expired > 0);
}

TEST_CASE("a fiber that holds a lock spawns 100,000 fibers that all need it", "[waking]") {
    const int fibers = (KernelHasLightGuards() ? 100'000 : 20'000) / kSlowdown;
    Workers workers;
    CHECK(workers.run([&] {
        FiberMutex mutex;
        int entered = 0;
        TaskGroup group;
        std::unique_lock held(mutex);
        for (int fiber = 0; fiber < fibers; ++fiber) {
            group.spawn([&] {
                const std::lock_guard lock(mutex);
                ++entered;
            });
        }
        Fiber::YieldToReady();
        held.unlock();
        group.wait();
        return entered;
    }) == fibers);
}

TEST_CASE("an IOManager does not stop under a fiber that another thread will wake", "[waking]") {
    FiberSemaphore semaphore;
    bool woken = false;
    std::jthread poster;
    {
        IOManager manager(2, GENERATE(false, true));
        manager.schedule([&] {
            poster = std::jthread([&] {
                SleepFor(20ms);
                semaphore.notify();
            });
            woken = bool(semaphore.wait());
        });
    }
    CHECK(woken);
}

TEST_CASE("a consumer whose channel never runs dry does not starve its worker", "[waking]") {
    Workers workers;
    constexpr size_t kItems = 10'000;
    Channel<int> channel(kItems);
    while (channel.tryPush(0)) {
    }
    channel.close();
    const bool selects = GENERATE(false, true);
    CHECK(workers.run([&] {
        auto other = spawn([&] { return channel.size(); });
        bool open = true;
        const auto note = [&](Result<int> item) { open = bool(item); };
        while (open && selects) Select(OnPop(channel, note));
        while (open) note(channel.pop());
        return other.join();
    }) > kItems / 2);
}
