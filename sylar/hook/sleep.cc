// The sleeps. Inside libc none of them calls another, so each needs its own hook.
#include <unistd.h>

#include "sylar/hook/gate.h"
#include "sylar/hook/timeouts.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// Returns 0 or an errno, and then what is left of the sleep.
int SleepSpan(Clock::duration span, timespec* left) noexcept {
    const Deadline end = span;
    const Result<> slept = SleepUntil(end);
    if (slept) return 0;
    if (left) *left = ToTimespec(end.remaining());
    return ToErrno(slept.error());
}

int SleepUntilClockShows(ClockTime end) noexcept {
    do {
        if (const Result<> slept = SleepUntil(end.nextLook()); !slept)
            return ToErrno(slept.error());
    } while (!end.hasPassed());
    return 0;
}

}  // namespace

extern "C" {

unsigned sleep(unsigned seconds) {
    if (!Parks()) return SYLAR_LIBC(sleep)(seconds);
    timespec left{};
    if (const int error = SleepSpan(std::chrono::seconds(seconds), &left)) errno = error;
    return left.tv_sec + (left.tv_nsec > 0);
}

int usleep(useconds_t span) {
    if (!Parks()) return SYLAR_LIBC(usleep)(span);
    const int error = SleepSpan(std::chrono::microseconds(span), nullptr);
    return error ? FailWith(error) : 0;
}

int nanosleep(const timespec* span, timespec* left) {
    if (!Parks() || !IsValidTime(span)) return SYLAR_LIBC(nanosleep)(span, left);
    const int error = SleepSpan(ToDuration(*span), left);
    return error ? FailWith(error) : 0;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
    const bool countsRealTime = clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME ||
                                clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    if (!Parks() || !IsValidTime(time) || !countsRealTime) {
        return SYLAR_LIBC(clock_nanosleep)(clock, flags, time, left);
    }
    return flags & TIMER_ABSTIME ? SleepUntilClockShows({clock, time})
                                 : SleepSpan(ToDuration(*time), left);
}

}  // extern "C"
