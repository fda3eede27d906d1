// Internal. What a Socket shares with its neighbours in this folder.
#pragma once

#include <atomic>
#include <cerrno>

#include "sylar/base/errno_guard.h"
#include "sylar/net/socket.h"

namespace sylar {

// A close on one thread may come between another's reading the number and its system call. So
// close only marks the socket, and the descriptor is released by whoever uses it last.
class Socket::Use {
public:
    explicit Use(const Socket& socket) noexcept : m_socket(socket) {
        uint32_t state = 0;
        while (!socket.m_state.compare_exchange_weak(state, state + kUser,
                                                     std::memory_order_acquire)) {
            if (state & kClosed) {
                errno = socket.m_openError ? socket.m_openError : EBADF;
                return;
            }
        }
        m_held = true;
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

    ~Use() {
        if (!m_held) return;
        if (m_socket.m_state.fetch_sub(kUser, std::memory_order_acq_rel) == kUser + kClosed) {
            const ErrnoGuard keepErrno;
            io::Close(m_socket.m_fd);
        }
    }

    /// False, with errno set, if the socket is closed.
    explicit operator bool() const noexcept { return m_held; }

private:
    const Socket& m_socket;
    bool m_held = false;
};

namespace detail {

/// Sums over the sockets of one worker of a TcpServer, which they may outlive.
struct alignas(64) TrafficCounters {
    std::atomic<uint64_t> bytesReceived{0};
    std::atomic<uint64_t> bytesSent{0};
    std::atomic<uint64_t> timeouts{0};
    std::atomic<uint64_t> sendBacklog{0};
    std::atomic<uint64_t> slowClientDrops{0};
};

/// The setting `tcp.connect.timeout`.
Clock::duration DefaultConnectTimeout();

/// The address that a socket is bound to, or null with errno.
Address::ptr LocalAddressOf(int fd);

}  // namespace detail
}  // namespace sylar
