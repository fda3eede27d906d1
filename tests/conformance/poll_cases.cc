// poll, select, epoll.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>

#include <algorithm>
#include <csignal>
#include <vector>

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

CASE(poll_variants_with_a_signal_mask) {
    Pair p = TcpPair();
    sigset_t mask;
    sigemptyset(&mask);
    const timespec brief{0, 15'000'000};
    pollfd entries[] = {{p.a, POLLIN, 0}};
    const volatile nfds_t count = 1;  // Unknown to the compiler, so it calls __ppoll_chk.
    const int epoll = epoll_create1(0);
    epoll_event event{EPOLLIN, {}};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, p.a, &event) == 0);
    const std::function<int(const timespec*)> waits[] = {
        [&](const timespec* limit) { return ppoll(entries, count, limit, &mask); },
        [&](const timespec* limit) { return poll(entries, count, limit ? 15 : -1); },
        [&](const timespec* limit) {
            return epoll_pwait(epoll, &event, 1, limit ? 15 : -1, &mask);
        },
        [&](const timespec* limit) {
            fd_set reads;
            FD_ZERO(&reads);
            FD_SET(p.a, &reads);
            return pselect(p.a + 1, &reads, nullptr, nullptr, limit, &mask);
        },
    };
    for (const auto& wait : waits) {
        CHECK_WAITS(15, CHECK(wait(&brief) == 0));
        Task writer = PutAfter(10, p.b, "x");
        CHECK(wait(nullptr) == 1 && Get(p.a) == "x");
    }
}

CASE(poll_mask_lets_a_pending_signal_in) {
    sigset_t blocked, open;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    signal(SIGUSR1, [](int) {});
    CHECK(pthread_sigmask(SIG_BLOCK, &blocked, &open) == 0 && raise(SIGUSR1) == 0);
    CHECK_FAILS(ppoll(nullptr, 0, nullptr, &open), EINTR);
}

CASE(poll_expires_between_mode_changes_and_data_still_comes) {
    Pair p = TcpPair();
    int on = 1, off = 0;
    pollfd entry{p.a, POLLIN, 0};
    CHECK(ioctl(p.a, FIONBIO, &on) == 0 && poll(&entry, 1, 10) == 0 && Get(p.a) == "<error>");
    CHECK(ioctl(p.a, FIONBIO, &off) == 0);
    WaitOnce(p);
}

CASE(poll_many_descriptors_and_one_twice) {
    std::vector<pollfd> entries(400);
    Pair last{};
    for (pollfd& entry : entries) entry = {(last = UnixPair()).a, POLLIN, 0};
    entries.push_back(entries.back());
    Task writer = PutAfter(20, last.b, "x");
    CHECK(poll(entries.data(), entries.size(), -1) == 2 && entries[399].revents == POLLIN);
}

}  // namespace sylar::conformance
