// O_NONBLOCK belongs to the program.
#include <fcntl.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(nonblock_switched_with_fcntl) {
    Pair p = TcpPair();
    WaitOnce(p);
    CHECK(!IsNonblocking(p.a));
    int flags = fcntl(p.a, F_GETFL);
    CHECK(fcntl(p.a, F_SETFL, flags | O_NONBLOCK) == 0);
    CHECK(IsNonblocking(p.a));
    char c;
    CHECK_FAILS(read(p.a, &c, 1), EAGAIN);
    CHECK(fcntl(p.a, F_SETFL, flags) == 0);
    CHECK(!IsNonblocking(p.a));
    WaitOnce(p);
}

CASE(nonblock_requested_from_accept4) {
    Endpoint server = Listener(AF_INET);
    Task client = After(20, [&] { server.dial(); });
    int fd = accept4(server.fd, nullptr, nullptr, SOCK_NONBLOCK);
    CHECK(IsNonblocking(fd) && !IsNonblocking(server.fd));
    char c;
    CHECK_FAILS(read(fd, &c, 1), EAGAIN);
}

}  // namespace sylar::conformance
