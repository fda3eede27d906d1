// Descriptor numbers and lifetimes.
#include <fcntl.h>

#include <cstdio>
#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(fd_dup2_over_one_that_was_waited_on) {
    Pair old = TcpPair(), fresh = TcpPair();
    WaitOnce(old);
    CHECK(dup2(fresh.a, old.a) == old.a);
    CHECK(Get(old.b) == "");
    WaitOnce({old.a, fresh.b});
    int copy = dup(old.a);
    close(old.a);
    close(fresh.a);
    WaitOnce({copy, fresh.b});
}

CASE(fd_number_reused_after_fclose) {
    Pair old = UdpPair();
    SetTimeout(old.a, SO_RCVTIMEO, 60'000'000);
    WaitOnce(old);
    CHECK(fcntl(old.a, F_SETFL, O_NONBLOCK) == 0);
    CHECK(fclose(fdopen(old.a, "r")) == 0);
    Pair fresh = UdpPair();
    CHECK(fresh.a == old.a && !IsNonblocking(fresh.a));
    WaitOnce(fresh);
}

static Pair g_earlyPair;
CASE_WITH_SETUP(fd_made_before_the_runtime, [] { g_earlyPair = TcpPair(); }) {
    WaitOnce(g_earlyPair);
    CHECK(!IsNonblocking(g_earlyPair.a));
}

CASE(fd_still_blocks_a_plain_thread) {
    Pair p = TcpPair();
    WaitOnce(p);
    Latch started, ended;
    std::thread plain([&] {
        started.countDown();
        CHECK(Get(p.a) == "late");
        ended.countDown();
    });
    started.wait();
    Task writer = PutAfter(50, p.b, "late");
    ended.wait();
    plain.join();
}

CASE(fd_above_1024) {
    for (int fd = 0; fd < 1500;) CHECK((fd = open("/dev/null", O_RDONLY)) >= 0);
    Pair p = TcpPair();
    CHECK(p.a > 1024);
    WaitOnce(p);
}

}  // namespace sylar::conformance
