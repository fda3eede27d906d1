// What the load generators and the fiberless servers share. Any failure ends the program.
#pragma once

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>

#include <cstdlib>
#include <ctime>

namespace yardstick {

inline sockaddr_in Loopback(int port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

inline void Enable(int fd, int level, int option) {
    const int on = 1;
    if (setsockopt(fd, level, option, &on, sizeof on) != 0) err(EXIT_FAILURE, "setsockopt");
}

inline int Bind(int port, int type) {
    const sockaddr_in address = Loopback(port);
    const int fd = socket(AF_INET, type, 0);
    if (type == SOCK_STREAM) Enable(fd, SOL_SOCKET, SO_REUSEADDR);
    if (bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        err(EXIT_FAILURE, "binding to port %d", port);
    }
    return fd;
}

/// A listening socket whose connections have TCP_NODELAY.
inline int Listen(int port) {
    const int fd = Bind(port, SOCK_STREAM);
    Enable(fd, IPPROTO_TCP, TCP_NODELAY);
    if (listen(fd, SOMAXCONN) != 0) err(EXIT_FAILURE, "listening on port %d", port);
    return fd;
}

/// A connected socket, with TCP_NODELAY if it is a stream.
inline int Connect(int port, int type = SOCK_STREAM) {
    const sockaddr_in address = Loopback(port);
    const int fd = socket(AF_INET, type, 0);
    if (fd < 0 || connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        err(EXIT_FAILURE, "connecting to port %d", port);
    }
    if (type == SOCK_STREAM) Enable(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

inline clockid_t CpuClockOf(pid_t server) {
    clockid_t clock{};
    if (clock_getcpuclockid(server, &clock) != 0) errx(EXIT_FAILURE, "no such server process");
    return clock;
}

inline double Seconds(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

}  // namespace yardstick
