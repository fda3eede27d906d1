// Connecting and accepting.
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(connect_refused) {
    Endpoint deaf = Bound(AF_INET, SOCK_STREAM);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_FAILS(deaf.connectFrom(fd), ECONNREFUSED);
}

CASE(connect_nonblocking_then_poll) {
    Endpoint server = Listener(AF_INET);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK(IsNonblocking(fd));
    CHECK_FAILS(server.connectFrom(fd), EINPROGRESS);
    pollfd entry{fd, POLLOUT, 0};
    CHECK(poll(&entry, 1, -1) == 1 && entry.revents == POLLOUT);
    CHECK(SocketError(fd) == 0);
}

CASE(connect_unix_waits_for_room_in_backlog) {
    Endpoint server = Listener(AF_UNIX, 0);
    server.dial();  // Takes the only place.
    std::atomic<bool> accepting{false};
    Task acceptor = After(40, [&] {
        accepting = true;
        CHECK(accept(server.fd, nullptr, nullptr) >= 0);
    });
    CHECK(server.connectFrom(socket(AF_UNIX, SOCK_STREAM, 0)) == 0);
    CHECK(accepting);
}

CASE_WITH_SETUP(connect_to_resolved_localhost, UseHostsFileOnly) {
    Endpoint server = Listener(AF_INET);
    auto* expected = reinterpret_cast<sockaddr_in*>(&server.addr);
    std::string port = std::to_string(ntohs(expected->sin_port));
    addrinfo hints{}, *found = nullptr;
    hints.ai_family = AF_INET;
    hints.ai_socktype = SOCK_STREAM;
    CHECK(getaddrinfo("localhost", port.c_str(), &hints, &found) == 0);
    auto* addr = reinterpret_cast<sockaddr_in*>(found->ai_addr);
    CHECK(addr->sin_addr.s_addr == expected->sin_addr.s_addr &&
          addr->sin_port == expected->sin_port);
    int fd = socket(found->ai_family, found->ai_socktype, found->ai_protocol);
    CHECK(connect(fd, found->ai_addr, found->ai_addrlen) == 0);
    freeaddrinfo(found);
    WaitOnce({fd, accept(server.fd, nullptr, nullptr)});
}

CASE(connect_by_fast_open_sends_everything) {
    const Endpoint server = Listener(AF_INET), deaf = Bound(AF_INET, SOCK_STREAM);
    const std::string data = Pattern(8 * kMiB);
    const auto sendTo = [&](int fd, const Endpoint& to) {
        return sendto(fd, data.data(), data.size(), MSG_FASTOPEN, to.name(), to.len);
    };
    CHECK(sendTo(socket(AF_INET, SOCK_STREAM, 0), deaf) < 0);
    if (errno == EOPNOTSUPP) return;  // net.ipv4.tcp_fastopen forbids it.
    CHECK(errno == ECONNREFUSED);

    Task reader = After(20, [&] { CHECK(Drain(accept(server.fd, nullptr, nullptr)) == data); });
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(sendTo(client, server) == std::ssize(data) && close(client) == 0);
}

}  // namespace sylar::conformance
