// Flags and lengths.
#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(flags_waitall_collects_pieces) {
    Pair p = TcpPair();
    CHECK(Put(p.b, "ab"));
    Task writer([&] {
        for (const char* piece : {"cde", "f", "ghXY"}) {
            usleep(15'000);
            CHECK(Put(p.b, piece));
        }
    });
    char buf[8];
    CHECK(recv(p.a, buf, sizeof buf, MSG_WAITALL) == 8);
    CHECK(std::string(buf, 8) == "abcdefgh");
    CHECK(Get(p.a) == "XY");
}

CASE(flags_dontwait_and_zero_length_return_but_peek_waits) {
    Pair p = TcpPair();
    char buf[8];
    CHECK_FAILS(recv(p.a, buf, sizeof buf, MSG_DONTWAIT), EAGAIN);
    CHECK(read(p.a, buf, 0) == 0);
    Task writer = PutAfter(20, p.b, "peek");
    CHECK(recv(p.a, buf, sizeof buf, MSG_PEEK) == 4);
    CHECK(Get(p.a) == "peek");
}

}  // namespace sylar::conformance
