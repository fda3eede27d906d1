#include "tests/conformance/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

int Endpoint::connectFrom(int client) const { return connect(client, name(), len); }

int Endpoint::dial() const {
    int client = socket(addr.ss_family, SOCK_STREAM, 0);
    CHECK(connectFrom(client) == 0);
    return client;
}

Endpoint Bound(int family, int type) {
    Endpoint e{socket(family, type, 0), {}, sizeof e.addr};
    sockaddr_in any{};
    any.sin_family = family;
    any.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    // Given only a family, the kernel picks the unix name.
    socklen_t len = family == AF_UNIX ? sizeof(sa_family_t) : sizeof any;
    CHECK(bind(e.fd, reinterpret_cast<sockaddr*>(&any), len) == 0);
    CHECK(getsockname(e.fd, reinterpret_cast<sockaddr*>(&e.addr), &e.len) == 0);
    return e;
}

Endpoint Listener(int family, int backlog) {
    Endpoint e = Bound(family, SOCK_STREAM);
    CHECK(listen(e.fd, backlog) == 0);
    return e;
}

Pair TcpPair() {
    Endpoint server = Listener(AF_INET);
    Pair p{server.dial(), accept(server.fd, nullptr, nullptr)};
    CHECK(p.b >= 0);
    CHECK(close(server.fd) == 0);
    return p;
}

Pair UdpPair() {
    Endpoint a = Bound(AF_INET, SOCK_DGRAM), b = Bound(AF_INET, SOCK_DGRAM);
    CHECK(a.connectFrom(b.fd) == 0 && b.connectFrom(a.fd) == 0);
    return {a.fd, b.fd};
}

Pair UnixPair(int type) {
    int fds[2];
    CHECK(socketpair(AF_UNIX, type, 0, fds) == 0);
    return {fds[0], fds[1]};
}

Pair PipePair() {
    int fds[2];
    CHECK(pipe(fds) == 0);
    return {fds[0], fds[1]};
}

bool Put(int fd, std::string_view data) {
    return write(fd, data.data(), data.size()) == ssize_t(data.size());
}

std::string Get(int fd) {
    char buf[8192];
    ssize_t n = read(fd, buf, sizeof buf);
    return n < 0 ? "<error>" : std::string(buf, n);
}

std::string Drain(int fd) {
    std::string all;
    for (std::string part; !(part = Get(fd)).empty(); all += part) CHECK(part != "<error>");
    return all;
}

size_t Fill(int fd) {
    static const char kBlock[4096] = {};
    size_t total = 0;
    for (ssize_t n; (n = send(fd, kBlock, sizeof kBlock, MSG_DONTWAIT)) > 0;) total += n;
    CHECK(errno == EAGAIN && total > 0);
    return total;
}

namespace {

// A message with one buffer and room for one descriptor.
struct FdMessage : msghdr {
    FdMessage(const char* data, size_t size) : msghdr{}, iov{const_cast<char*>(data), size} {
        msg_iov = &iov;
        msg_iovlen = 1;
        msg_control = control;
        msg_controllen = sizeof control;
    }
    iovec iov;
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
};

}  // namespace

bool PutWithFd(int fd, std::string_view data, int passed) {
    FdMessage msg(data.data(), data.size());
    cmsghdr* c = CMSG_FIRSTHDR(&msg);
    c->cmsg_len = CMSG_LEN(sizeof passed);
    c->cmsg_level = SOL_SOCKET;
    c->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(c), &passed, sizeof passed);
    return sendmsg(fd, &msg, 0) == ssize_t(data.size());
}

std::string GetWithFd(int fd, int* passed) {
    char buf[8192];
    FdMessage msg(buf, sizeof buf);
    ssize_t n = recvmsg(fd, &msg, 0);
    CHECK(n >= 0);
    *passed = -1;
    if (cmsghdr* c = CMSG_FIRSTHDR(&msg)) memcpy(passed, CMSG_DATA(c), sizeof *passed);
    return std::string(buf, n);
}

void WaitOnce(Pair p) {
    Task writer = PutAfter(20, p.b, "wake");
    CHECK(Get(p.a) == "wake");
}

void SetTimeout(int fd, int option, long usec) {
    timeval tv{usec / 1'000'000, usec % 1'000'000};
    CHECK(setsockopt(fd, SOL_SOCKET, option, &tv, sizeof tv) == 0);
}

int SocketError(int fd) {
    int error = -1;
    socklen_t len = sizeof error;
    CHECK(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &len) == 0);
    return error;
}

bool IsNonblocking(int fd) {
    int flags = fcntl(fd, F_GETFL);
    CHECK(flags != -1);
    return flags & O_NONBLOCK;
}

int TempFile(std::string_view content) {
    char path[] = P_tmpdir "/conformance-XXXXXX";
    int fd = mkstemp(path);
    CHECK(fd >= 0 && unlink(path) == 0);
    CHECK(pwrite(fd, content.data(), content.size(), 0) == ssize_t(content.size()));
    return fd;
}

std::string Pattern(size_t size) {
    std::string bytes(size, 0);
    for (size_t i = 0; i < size; ++i) bytes[i] = char(uint32_t(i * 2654435761u) >> 24);
    return bytes;
}

}  // namespace sylar::conformance
