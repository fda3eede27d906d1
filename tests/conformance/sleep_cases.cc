// Sleeping.
#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(sleep_calls_let_others_run) {
    CHECK_WAITS(1000, CHECK(sleep(1) == 0));
    CHECK_WAITS(30, CHECK(usleep(30'000) == 0));
    timespec span{0, 30'000'000};
    CHECK_WAITS(30, CHECK(nanosleep(&span, nullptr) == 0));
}

CASE(sleep_until_monotonic_deadline) {
    CHECK_WAITS(50, {
        timespec deadline = FromNow(CLOCK_MONOTONIC, 50);
        CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == 0);
    });
}

CASE(sleep_fractions_of_a_millisecond_never_early) {
    Parallel(4, [](int task) {
        for (int usec = 50 + task * 30; usec < 3000; usec += 170) {
            auto start = Clock::now();
            CHECK(usleep(usec) == 0);
            CHECK(ElapsedMs(start) >= usec / 1000.0);
        }
    });
}

CASE(sleep_rejects_invalid_timespec) {
    for (timespec bad : {timespec{0, 1'000'000'000}, timespec{0, -1}, timespec{-1, 0}})
        CHECK_FAILS(nanosleep(&bad, nullptr), EINVAL);
}

}  // namespace sylar::conformance
