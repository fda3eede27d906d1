// What the load generators and the fiberless servers share. Any failure ends the program.
#pragma once

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>

#include <cstdlib>

namespace yardstick {

inline sockaddr_in Loopback(int port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

inline void Enable(int fd, int level, int option) {
    const int on = 1;
    if (setsockopt(fd, level, option, &on, sizeof on) != 0) err(EXIT_FAILURE, "setsockopt");
}

/// A listening socket whose connections have TCP_NODELAY.
inline int Listen(int port) {
    const sockaddr_in address = Loopback(port);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    Enable(fd, SOL_SOCKET, SO_REUSEADDR);
    Enable(fd, IPPROTO_TCP, TCP_NODELAY);
    if (bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        err(EXIT_FAILURE, "listening on port %d", port);
    }
    return fd;
}

/// A connected socket with TCP_NODELAY.
inline int Connect(int port) {
    const sockaddr_in address = Loopback(port);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        err(EXIT_FAILURE, "connecting to port %d", port);
    }
    Enable(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

}  // namespace yardstick
