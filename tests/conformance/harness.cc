#include "tests/conformance/harness.h"

#include <nss.h>

#include <cstdio>

namespace sylar::conformance {

double ElapsedMs(Clock::time_point since) {
    return std::chrono::duration<double, std::milli>(Clock::now() - since).count();
}

timespec FromNow(clockid_t clock, int ms) {
    timespec now{};
    CHECK(clock_gettime(clock, &now) == 0);
    const long ns = now.tv_nsec + ms * 1'000'000L;
    return {now.tv_sec + ns / 1'000'000'000, ns % 1'000'000'000};
}

void UseHostsFileOnly() { CHECK(__nss_configure_lookup("hosts", "files") == 0); }

void Fail(const char* file, int line, const char* what) {
    std::fprintf(stderr, "%s:%d: %s (errno %d)\n", file, line, what, errno);
    _exit(1);
}

void CheckWaits(const char* file, int line, double ms, const Fn& wait) {
    std::atomic<int> beats{0};
    std::atomic<bool> stop{false};
    const Task bystander([&] {
        for (; !stop; ++beats) usleep(1000);
    });
    // A stalled machine can hold the bystander back once; a blocked thread always does.
    for (int attempt = 0; attempt < 3 && !stop; ++attempt) {
        const int before = beats;
        const auto start = Clock::now();
        wait();
        const double took = ElapsedMs(start);
        if (took < ms) Fail(file, line, "the wait ended early");
        if (took > ms + kLateMs) Fail(file, line, "the wait ended far too late");
        stop = beats != before;
    }
    if (!stop) Fail(file, line, "no other task ran during the wait");
}

}  // namespace sylar::conformance
