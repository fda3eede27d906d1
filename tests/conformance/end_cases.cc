// Ends of a connection.
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cstdio>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(end_by_reset_gives_econnreset_then_epipe) {
    Pair p = TcpPair();
    Task peer = After(20, [&] {
        linger reset{1, 0};
        CHECK(setsockopt(p.b, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0);
        close(p.b);
    });
    char c;
    CHECK_FAILS(read(p.a, &c, 1), ECONNRESET);
    CHECK_FAILS(send(p.a, "x", 1, MSG_NOSIGNAL), EPIPE);
}

CASE(end_by_shutdown_wakes_reader) {
    Pair p = TcpPair();
    Task closer = After(20, [&] { CHECK(shutdown(p.a, SHUT_RD) == 0); });
    CHECK(Get(p.a) == "");
}

CASE(end_by_shutdown_of_a_datagram_socket_gives_empty_reads) {
    for (const Pair p : {UdpPair(), UnixPair(SOCK_DGRAM)}) {
        Task closer = After(20, [&] { CHECK(shutdown(p.a, SHUT_RD) == 0); });
        CHECK(Get(p.a).empty() && Get(p.a).empty());

        char byte = 0, control[64];
        sockaddr_storage from{};
        socklen_t fromSize = sizeof from;
        CHECK(recvfrom(p.a, &byte, 1, 0, reinterpret_cast<sockaddr*>(&from), &fromSize) == 0);
        CHECK(fromSize == 0);
        iovec part{&byte, 1};
        CHECK(readv(p.a, &part, 1) == 0);
        mmsghdr batch{{&from, sizeof from, &part, 1, control, sizeof control, 0}, 1};
        CHECK(recvmmsg(p.a, &batch, 1, 0, nullptr) == 1 && batch.msg_len == 0);
        CHECK(batch.msg_hdr.msg_namelen == 0 && batch.msg_hdr.msg_controllen == 0);
        CHECK_FAILS(recv(p.a, &byte, 1, MSG_DONTWAIT), EAGAIN);
    }
}

CASE(end_by_shutdown_of_a_datagram_socket_reaches_every_reader) {
    for (const Pair p : {UdpPair(), UnixPair(SOCK_DGRAM)}) {
        Task closer = After(20, [&] { CHECK(shutdown(p.a, SHUT_RD) == 0); });
        Parallel(8, [&](int) { CHECK(Get(p.a).empty()); });
    }
}

CASE(end_by_a_lingering_close_waits_for_the_reader) {
    const std::function<bool(int)> releases[] = {
        [](int fd) { return close(fd) == 0; },
        [](int fd) { return fclose(fdopen(fd, "w")) == 0; },
        [](int fd) { return dup2(STDERR_FILENO, fd) == fd; },
        [](int fd) { return close_range(fd, fd, 0) == 0; },
        [](int fd) { return syscall(SYS_close, fd) == 0; },
    };
    for (const auto& release : releases) {
        const Pair p = TcpPair();
        const size_t filled = Fill(p.a);
        const linger patient{1, 600};
        CHECK(setsockopt(p.a, SOL_SOCKET, SO_LINGER, &patient, sizeof patient) == 0);
        std::atomic<bool> reading{false};
        Task reader = After(20, [&] { CHECK((reading = true) && Drain(p.b).size() == filled); });
        CHECK(release(p.a) && reading);
    }
}

}  // namespace sylar::conformance
