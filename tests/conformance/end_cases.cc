// Ends of a connection.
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

}  // namespace sylar::conformance
