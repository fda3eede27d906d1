// Scheduling.
#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(sched_task_uses_200_kib_of_stack) {
    Latch allFilled(3);
    Parallel(3, [&](int task) {
        volatile char frame[200 * 1024];
        for (size_t i = sizeof frame; i-- > 0;) frame[i] = char(i + task);
        allFilled.countDown();
        allFilled.wait();
        for (size_t i = 0; i < sizeof frame; ++i) CHECK(frame[i] == char(i + task));
    });
}

CASE(sched_always_ready_socket_does_not_starve_sleeper) {
    Pair p = UnixPair();
    std::atomic<bool> woke{false};
    Task sleeper = After(30, [&] { woke = true; });
    while (!woke) CHECK(Put(p.b, "x") && Get(p.a) == "x");
}

CASE(sched_2000_sleepers) {
    auto start = Clock::now();
    // ThreadSanitizer maps about a megabyte for each task.
    Parallel(kDetectsRaces ? 200 : 2000, [](int i) { CHECK(usleep(400'000 + i * 50) == 0); });
    CHECK(ElapsedMs(start) >= 400);
}

}  // namespace sylar::conformance
