#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "sylar/io/calls.h"
#include "sylar/net/address.h"
#include "sylar/net/timeout.h"

namespace sylar {

namespace detail {
class Connection;
struct TrafficCounters;
}  // namespace detail

/// A TCP, UDP or Unix socket whose calls park the fiber, or block the plain thread, that makes
/// them.
///
/// Calls fail as libc's do, with false, -1 or null, and the cause in errno. A wait fails with
/// ETIMEDOUT, with ECANCELED when its fiber is cancelled, and with EBADF when the socket is
/// closed under it. No call raises SIGPIPE, and descriptors are close-on-exec.
///
/// Once the socket is connected or listening, any threads may read, write, shut down and close at
/// the same time. The setters are for whoever has the socket alone.
class Socket {
public:
    using ptr = std::shared_ptr<Socket>;
    using weak_ptr = std::weak_ptr<Socket>;

    enum Type { TCP = SOCK_STREAM, UDP = SOCK_DGRAM };
    enum Family { IPv4 = AF_INET, IPv6 = AF_INET6, UNIX = AF_UNIX };

    /// A socket of the family of `address`, not yet bound or connected to it.
    static ptr CreateTCP(const Address::ptr& address);
    static ptr CreateUDP(const Address::ptr& address);
    static ptr CreateTCPSocket() { return std::make_shared<Socket>(IPv4, TCP); }
    static ptr CreateUDPSocket() { return std::make_shared<Socket>(IPv4, UDP); }
    static ptr CreateTCPSocket6() { return std::make_shared<Socket>(IPv6, TCP); }
    static ptr CreateUDPSocket6() { return std::make_shared<Socket>(IPv6, UDP); }
    static ptr CreateUnixTCPSocket() { return std::make_shared<Socket>(UNIX, TCP); }
    static ptr CreateUnixUDPSocket() { return std::make_shared<Socket>(UNIX, UDP); }

    /// Takes over an open socket. On failure, such as ENOTSOCK, `fd` is still the caller's.
    static ptr Adopt(int fd);

    /// Opens a socket, with TCP_NODELAY if it is TCP. If the system refuses, `isValid` is false
    /// and `bind` and `connect` fail with the system's reason.
    Socket(int family, int type, int protocol = 0);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    virtual ~Socket();

    /// Binds; TCP does so with SO_REUSEADDR. A Unix socket file on which nobody listens any more
    /// is replaced. A live one, or any other kind of file, stays and gives EADDRINUSE.
    bool bind(const Address::ptr& address);
    bool listen(int backlog = SOMAXCONN);

    /// The next connection. The receive timeout applies unless `timeout` is given.
    virtual ptr accept(Timeout timeout = {});

    /// Connects, within the setting `tcp.connect.timeout` unless `timeout` is given. After a
    /// failure the socket has been opened anew, with default options, and may try again.
    virtual bool connect(const Address::ptr& address, Timeout timeout = {});
    bool connect(const Address::ptr& address, int64_t milliseconds) {
        return connect(address, std::chrono::milliseconds(milliseconds));
    }

    /// Reads what has arrived, waiting for at least one byte. 0 is the end of the stream.
    virtual ssize_t recv(void* buffer, size_t size, int flags = 0, Timeout timeout = {});
    virtual ssize_t recv(iovec* buffers, size_t count, int flags = 0, Timeout timeout = {});
    ssize_t recv(void* buffer, size_t size, Timeout timeout) {
        return recv(buffer, size, 0, timeout);
    }

    /// Writes everything. The count is short only if the call was cut off after some progress.
    virtual ssize_t send(const void* data, size_t size, int flags = 0, Timeout timeout = {});
    virtual ssize_t send(const iovec* buffers, size_t count, int flags = 0, Timeout timeout = {});
    ssize_t send(const void* data, size_t size, Timeout timeout) {
        return send(data, size, 0, timeout);
    }

    /// Writes all of `data` or fails. The socket's own timeout starts anew after any progress.
    bool sendAll(std::string_view data, Timeout timeout = {});

    /// As `send`, from a file whose position it leaves alone. The count is short at the file's end.
    virtual ssize_t sendFile(int file, off_t offset, size_t size, Timeout timeout = {});

    /// Datagrams. `from` is overwritten with the sender, and must be of the socket's family.
    /// On a connected stream these are `recv` and `send`, so with TLS nothing passes in the clear.
    ssize_t recvFrom(void* buffer, size_t size, const Address::ptr& from, int flags = 0,
                     Timeout timeout = {});
    ssize_t recvFrom(iovec* buffers, size_t count, const Address::ptr& from, int flags = 0,
                     Timeout timeout = {});
    ssize_t sendTo(const void* data, size_t size, const Address::ptr& to, int flags = 0,
                   Timeout timeout = {});
    ssize_t sendTo(const iovec* buffers, size_t count, const Address::ptr& to, int flags = 0,
                   Timeout timeout = {});

    /// Tells the peer that nothing more will be written. Reading goes on. Only TLS may park.
    virtual bool shutdownWrite(Timeout timeout = {});

    /// shutdown(2), beneath any TLS. It never parks, and waiting calls return.
    bool shutdown(int how = SHUT_RDWR);

    /// Closes the socket, and fails the calls that wait on it; the last of them releases the
    /// descriptor. A plain thread's wait ends only on a connected socket. Closing again does
    /// nothing. With SO_LINGER and a time, whoever releases the descriptor parks, the destructor
    /// too.
    virtual bool close();

    /// Fails the calls that fibers are parked in now with ECANCELED. The socket stays usable.
    bool cancelAll();

    /// Whether `recv` has input that is no longer in the descriptor, as TLS may.
    virtual bool hasBufferedInput() const { return false; }

    /// The limit for each `recv` or `accept`, and each `send`, that brings none of its own. Zero
    /// or less is no limit, which the getters report as -1. Plain numbers are milliseconds.
    void setRecvTimeout(Clock::duration limit) noexcept { m_recvTimeout = StandingTimeout(limit); }
    void setSendTimeout(Clock::duration limit) noexcept { m_sendTimeout = StandingTimeout(limit); }
    void setRecvTimeout(int64_t milliseconds) noexcept;
    void setSendTimeout(int64_t milliseconds) noexcept;
    int64_t getRecvTimeout() const noexcept;
    int64_t getSendTimeout() const noexcept;

    bool getOption(int level, int option, void* value, socklen_t* size) const;
    bool setOption(int level, int option, const void* value, socklen_t size);
    template <class T>
    bool getOption(int level, int option, T& value) const {
        socklen_t size = sizeof value;
        return getOption(level, option, &value, &size);
    }
    template <class T>
    bool setOption(int level, int option, const T& value) {
        return setOption(level, option, &value, sizeof value);
    }

    /// Never null: a socket that lacks the address gives an `UnknownAddress`.
    Address::ptr getLocalAddress() const;
    Address::ptr getRemoteAddress() const;

    /// Replaces what the two calls above report, for a connection that came through a proxy.
    void setAddresses(Address::ptr local, Address::ptr remote) noexcept;

    /// The descriptor, or -1 once closed. It has O_NONBLOCK, unless it was adopted without.
    int getSocket() const noexcept { return isValid() ? m_fd : -1; }
    int getFamily() const noexcept { return m_family; }
    int getType() const noexcept { return m_type; }
    int getProtocol() const noexcept { return m_protocol; }
    bool isValid() const noexcept { return !(m_state.load(std::memory_order_acquire) & kClosed); }
    /// Whether it was connected and has not been closed. Only a read shows that the peer has left.
    bool isConnected() const noexcept { return m_connected && isValid(); }

    /// Takes the pending error (SO_ERROR), which is 0 if there is none.
    int getError();

    std::string toString() const;

protected:
    /// What `accept` took from the queue: there is no `fd` after a failure.
    struct Accepted {
        io::UniqueFd fd;
        Address::ptr peer;
    };

    /// Keeps the descriptor's number from being reused for the length of one call.
    class Use;

    Accepted acceptDescriptor(Timeout timeout);
    /// Puts a new, unconnected socket behind the descriptor's number. Keeps errno.
    void reopen() noexcept;
    Deadline connectDeadline(Timeout timeout) const;
    Deadline recvDeadline(Timeout timeout) const { return timeout.deadlineOr(m_recvTimeout); }
    Deadline sendDeadline(Timeout timeout) const { return timeout.deadlineOr(m_sendTimeout); }

public:
    /// For `accept`, which alone can name the second argument.
    Socket(const Socket& listener, Accepted accepted) noexcept;

private:
    friend class detail::Connection;
    friend class ReadAhead;
    friend class SendQueue;
    friend class TcpServer;

    // m_state is this bit plus kUser for each call under way. Whoever leaves it at exactly
    // kClosed closes the descriptor.
    static constexpr uint32_t kClosed = 1;
    static constexpr uint32_t kUser = 2;

    Socket(int fd, int family, int type, int protocol) noexcept;
    int openDescriptor() const noexcept;
    ssize_t receiveMessage(iovec* buffers, size_t count, Address* from, int flags, Timeout timeout);
    ssize_t sendMessage(const iovec* buffers, size_t count, const Address* to, int flags,
                        Timeout timeout);
    bool isTcp() const noexcept { return m_type == TCP && m_family != UNIX; }
    ssize_t received(ssize_t result, int flags, Timeout timeout) noexcept;
    ssize_t sent(ssize_t result, Timeout timeout) noexcept;
    ssize_t failed(ssize_t result, Timeout timeout) noexcept;

    mutable std::atomic<uint32_t> m_state{0};
    int m_fd = -1;
    Clock::duration m_recvTimeout = Clock::duration::max();
    Clock::duration m_sendTimeout = Clock::duration::max();
    std::shared_ptr<detail::TrafficCounters> m_counters;  // Null outside a TcpServer.
    detail::Connection* m_connection = nullptr;           // Used by the handler's fiber only.
    Address::ptr m_local;                                 // Null unless replaced.
    Address::ptr m_remote;
    uint16_t m_family;
    uint16_t m_type;
    uint16_t m_protocol;
    uint8_t m_openError = 0;
    bool m_connected = false;
};

std::ostream& operator<<(std::ostream& out, const Socket& socket);

}  // namespace sylar
