// Descriptor numbers and lifetimes.
#include <fcntl.h>
#include <sys/syscall.h>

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
    Pair p = TcpPair();
    CHECK((p.a = fcntl(p.a, F_DUPFD, 1500)) >= 1500);
    if (!runtime::IsBoundByFdSetSize()) return WaitOnce(p);
    char byte = 0;
    CHECK_FAILS(read(p.a, &byte, 1), EMFILE);
}

CASE(fd_number_released_in_every_way_and_reused) {
    constexpr int kNumber = 900;
    const Fn releases[] = {
        [] { close(kNumber); },
        [] { dup3(STDIN_FILENO, kNumber, O_CLOEXEC), close(kNumber); },
        [] { fclose(fdopen(kNumber, "r")); },
        [] { close_range(kNumber, ~0U, 0); },
        [] { closefrom(kNumber); },
        [] { syscall(SYS_close, kNumber); },
        [] { std::thread([] { close(kNumber); }).join(); },
    };
    // The raw call gives the number a new meaning unseen, as open and a received descriptor do.
    const auto place = [](Pair p) {
        CHECK(syscall(SYS_fcntl, p.a, F_DUPFD, kNumber) == kNumber && close(p.a) == 0);
        WaitOnce({kNumber, p.b});
    };
    for (const Fn& release : releases) {
        for (const Pair p : {TcpPair(), PipePair()}) {
            place(p);
            release();
        }
    }
}

CASE(fd_mode_and_timeout_follow_a_duplicate) {
    Pair p = TcpPair();
    WaitOnce(p);
    const int copy = fcntl64(p.a, F_DUPFD_CLOEXEC, 0);
    char byte = 0;
    SetTimeout(copy, SO_RCVTIMEO, 20'000);
    CHECK_FAILS(read(p.a, &byte, 1), EAGAIN);
    SetTimeout(copy, SO_RCVTIMEO, 0);
    WaitOnce(p);
    CHECK(fcntl(copy, F_SETFL, O_NONBLOCK) == 0);
    CHECK_FAILS(read(p.a, &byte, 1), EAGAIN);
}

CASE(fd_received_over_a_socket) {
    Pair carrier = UnixPair(), p = TcpPair();
    WaitOnce(p);
    int received = -1;
    CHECK(PutWithFd(carrier.a, "x", p.a) && GetWithFd(carrier.b, &received) == "x");
    WaitOnce({received, p.b});
    CHECK(fcntl(received, F_SETFL, O_NONBLOCK) == 0);
    CHECK(Get(p.a) == "<error>");
}

}  // namespace sylar::conformance
