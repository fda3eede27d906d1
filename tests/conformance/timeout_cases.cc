// Socket timeouts.
#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(timeout_on_receive_gives_eagain) {
    Pair p = TcpPair();
    char c;
    SetTimeout(p.a, SO_RCVTIMEO, 60'000);
    CHECK_WAITS(60 - kTickMs, CHECK_FAILS(read(p.a, &c, 1), EAGAIN));
    SetTimeout(p.a, SO_RCVTIMEO, 300);  // Must not round down to "forever".
    CHECK_FAILS(recv(p.a, &c, 1, 0), EAGAIN);
    SetTimeout(p.a, SO_RCVTIMEO, 60'000'000);  // Must not outlive the read.
    WaitOnce(p);
}

CASE(timeout_on_send_gives_partial_count) {
    Pair p = TcpPair();
    std::string data = Pattern(24 * kMiB);
    SetTimeout(p.a, SO_SNDTIMEO, 400'000);
    std::atomic<bool> othersRan{false};
    Task bystander = After(10, [&] { othersRan = true; });
    auto start = Clock::now();
    ssize_t sent = send(p.a, data.data(), data.size(), 0);
    CHECK(sent > 0 && sent < ssize_t(data.size()));
    CHECK(ElapsedMs(start) >= 400 - kTickMs && othersRan);
    close(p.a);
    CHECK(Drain(p.b) == std::string_view(data).substr(0, sent));
}

CASE(timeout_inherited_by_accepted_socket) {
    Endpoint server = Listener(AF_INET);
    SetTimeout(server.fd, SO_RCVTIMEO, 80'000);
    server.dial();
    int fd = accept(server.fd, nullptr, nullptr);
    char c;
    CHECK_WAITS(80 - kTickMs, CHECK_FAILS(read(fd, &c, 1), EAGAIN));
}

CASE(timeout_on_a_unix_send_starts_again_with_progress) {
    const Pair p = UnixPair();
    const int little = 4096;
    CHECK(setsockopt(p.a, SOL_SOCKET, SO_SNDBUF, &little, sizeof little) == 0);
    constexpr int kTimeoutMs = 1000;
    SetTimeout(p.a, SO_SNDTIMEO, kTimeoutMs * 1000L);
    const std::string data = Pattern(2 * kMiB);
    Task reader([&] {
        const auto start = Clock::now();
        while (!Get(p.b).empty()) {
            if (ElapsedMs(start) < kTimeoutMs + 100) usleep(50'000);
        }
    });
    CHECK(Put(p.a, data) && close(p.a) == 0);
}

}  // namespace sylar::conformance
