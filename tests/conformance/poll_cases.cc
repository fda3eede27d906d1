// poll, select, epoll.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <algorithm>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(poll_timeouts_and_odd_entries) {
    Pair p = TcpPair();
    pollfd fds[] = {{p.a, POLLIN, 0}, {-1, POLLIN, POLLERR}, {p.a, POLLIN, 0}};
    CHECK_WAITS(30, CHECK(poll(nullptr, 0, 30) == 0));
    CHECK_WAITS(30, CHECK(poll(fds, 3, 30) == 0));
    Task writer = PutAfter(20, p.b, "x");
    CHECK(poll(fds, 3, -1) == 2);
    CHECK(fds[0].revents == POLLIN && fds[1].revents == 0 && fds[2].revents == POLLIN);
    pollfd unopened{900, POLLIN, 0};
    CHECK(poll(&unopened, 1, -1) == 1 && unopened.revents == POLLNVAL);
}

CASE(poll_select_reports_only_the_ready_socket) {
    Pair quiet = TcpPair(), busy = TcpPair();
    fd_set set;
    auto wait = [&](timeval limit) {
        FD_ZERO(&set);
        FD_SET(quiet.a, &set);
        FD_SET(busy.a, &set);
        return select(std::max(quiet.a, busy.a) + 1, &set, nullptr, nullptr, &limit);
    };
    CHECK_WAITS(40, CHECK(wait({0, 40'000}) == 0));
    CHECK(!FD_ISSET(quiet.a, &set) && !FD_ISSET(busy.a, &set));
    Task writer = PutAfter(20, busy.b, "x");
    CHECK(wait({30, 0}) == 1);
    CHECK(!FD_ISSET(quiet.a, &set) && FD_ISSET(busy.a, &set));
}

CASE(poll_epoll_wait_level_triggered) {
    Pair p = TcpPair();
    int ep = epoll_create1(0);
    epoll_event wanted{EPOLLIN, {}}, got[2];
    wanted.data.u64 = 0x1122334455667788;
    CHECK(epoll_ctl(ep, EPOLL_CTL_ADD, p.a, &wanted) == 0);
    CHECK_WAITS(40, CHECK(epoll_wait(ep, got, 2, 40) == 0));
    Task writer = PutAfter(20, p.b, "x");
    for (int i = 0; i < 2; ++i) {
        CHECK(epoll_wait(ep, got, 2, -1) == 1);
        CHECK(got[0].events == EPOLLIN && got[0].data.u64 == wanted.data.u64);
    }
}

}  // namespace sylar::conformance
