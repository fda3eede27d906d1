// Other kinds of descriptor, other entry points.
#include <sys/eventfd.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(other_pipe_and_eventfd) {
    Pair p = PipePair();
    WaitOnce(p);
    Task closer = After(20, [&] { close(p.b); });
    CHECK(Get(p.a) == "");

    int event = eventfd(0, 0);
    uint64_t posted = 7, value = 0;
    Task poster = After(20, [&] { CHECK(write(event, &posted, 8) == 8); });
    CHECK(read(event, &value, 8) == 8 && value == 7);
}

CASE(other_fortified_read) {
    Pair p = TcpPair();
    char buf[16];
    volatile size_t size = sizeof buf;  // Unknown to the compiler, so it calls __read_chk.
    Task writer = PutAfter(20, p.b, "checked");
    CHECK(read(p.a, buf, size) == 7);
}

}  // namespace sylar::conformance
