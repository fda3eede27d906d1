// A short read does not mean that nothing is left.
#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(queued_fin_behind_data) {
    Pair p = TcpPair();
    Task peer = After(20, [&] {
        CHECK(send(p.b, "last", 4, MSG_MORE) == 4);  // Leaves in one segment with the FIN.
        close(p.b);
    });
    CHECK(Get(p.a) == "last");
    CHECK(Get(p.a) == "");
    CHECK(Get(p.a) == "");
}

CASE(queued_data_behind_scm_rights) {
    Pair p = UnixPair();
    Task peer = After(20, [&] { CHECK(PutWithFd(p.b, "one", PipePair().a) && Put(p.b, "two")); });
    CHECK(Get(p.a) == "one");
    CHECK(Get(p.a) == "two");
}

}  // namespace sylar::conformance
