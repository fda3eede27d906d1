// usage: wall_clock_jump SECONDS
// Moves this process's wall clock by SECONDS in the middle of a sleep, a timer and a thread's
// sleep. Exits with 0 if each still took its full time.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "sylar/iomanager.h"

using namespace std::chrono_literals;

namespace {
std::atomic<long> g_offset{0};
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    const long result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) time->tv_sec += g_offset;
    return static_cast<int>(result);
}

int main(int, char** argv) {
    constexpr auto kSpan = 200ms;
    const long jump = std::atol(argv[1]);
    const auto wallStart = std::chrono::system_clock::now();
    const auto start = sylar::Clock::now();
    std::atomic<int> onTime{0};
    const auto check = [&] { onTime += sylar::Clock::now() - start >= kSpan; };
    {
        sylar::IOManager manager(1, false);
        manager.addTimer(kSpan, check);
        manager.schedule([&] { sylar::SleepFor(kSpan), check(); });
        const std::jthread sleeper([&] { sylar::SleepFor(kSpan), check(); });
        manager.addTimer(20ms, [&] { g_offset = jump; });
    }
    const auto seen = std::chrono::system_clock::now() - wallStart;
    const bool jumped = std::chrono::abs(seen - std::chrono::seconds(jump)) < 1min;
    return jumped && onTime == 3 ? 0 : 1;
}
