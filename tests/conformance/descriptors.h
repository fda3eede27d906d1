// Descriptors for cases. Every case has its own process, so none needs closing.
#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

namespace sylar::conformance {

constexpr size_t kMiB = 1 << 20;

/// A socket bound to a fresh loopback port or abstract unix name.
struct Endpoint {
    int fd;
    sockaddr_storage addr;
    socklen_t len;
    const sockaddr* name() const { return reinterpret_cast<const sockaddr*>(&addr); }
    int connectFrom(int client) const;  ///< Returns what connect() returns.
    int dial() const;                   ///< Returns a new, connected stream socket.
};
Endpoint Bound(int family, int type);
Endpoint Listener(int family, int backlog = 64);

struct Pair {
    int a, b;
};
Pair TcpPair();
Pair UdpPair();
Pair UnixPair(int type = SOCK_STREAM);
Pair PipePair();  ///< `a` reads, `b` writes.

bool Put(int fd, std::string_view data);  ///< One write(); true if it took everything.
std::string Get(int fd);                  ///< One read(); "" at the end, "<error>" on error.
std::string Drain(int fd);                ///< Reads to the end of the stream.
size_t Fill(int fd);                      ///< Sends with MSG_DONTWAIT until EAGAIN.
bool PutWithFd(int fd, std::string_view data, int passed);
std::string GetWithFd(int fd, int* passed);  ///< *passed is -1 if none came.

void WaitOnce(Pair p);  ///< Blocks in read(p.a) until another task writes to p.b.
void SetTimeout(int fd, int option, long usec);
int SocketError(int fd);
bool IsNonblocking(int fd);
int TempFile(std::string_view content);  ///< Unlinked, positioned at the start.
std::string Pattern(size_t size);        ///< Bytes that reveal loss and reordering.

}  // namespace sylar::conformance
