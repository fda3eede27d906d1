// A Socket's life: opening, connecting, options and closing. socket_transfer.cc has the data calls.
#include "sylar/net/socket.h"

#include <fcntl.h>
#include <netinet/tcp.h>

#include <ostream>

#include "sylar/base/system_calls.h"
#include "sylar/config/config.h"
#include "sylar/io/held_calls.h"
#include "sylar/net/dead_socket.h"
#include "sylar/net/socket_use.h"

namespace sylar {
namespace {

constexpr int kDescriptorFlags = detail::kSocketCloseOnExec | detail::kSocketNonblocking;

const auto g_connectTimeout = Config::Lookup<int>(
    "tcp.connect.timeout", 5000, "Milliseconds for a connect that has no timeout; 0 is no limit");

int64_t ToMilliseconds(Clock::duration limit) {
    if (limit == Clock::duration::max()) return -1;
    return std::chrono::ceil<std::chrono::milliseconds>(limit).count();
}

void DisableNagle(int fd) {
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

// `query` is getsockname or getpeername.
template <class Query>
Address::ptr QueryAddress(int fd, Query query) {
    sockaddr_storage storage;
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    return query(fd, address, &length) == 0 ? Address::Create(address, length) : nullptr;
}

// The result of a failed lookup is null, and callers pass it on.
bool IsGiven(const Address::ptr& address) {
    if (!address) errno = EDESTADDRREQ;
    return address != nullptr;
}

}  // namespace

Clock::duration detail::DefaultConnectTimeout() {
    return StandingTimeout(std::chrono::milliseconds(g_connectTimeout->getValue()));
}

Address::ptr detail::LocalAddressOf(int fd) { return QueryAddress(fd, getsockname); }

Socket::ptr Socket::CreateTCP(const Address::ptr& address) {
    return std::make_shared<Socket>(address ? address->getFamily() : AF_UNSPEC, TCP);
}

Socket::ptr Socket::CreateUDP(const Address::ptr& address) {
    return std::make_shared<Socket>(address ? address->getFamily() : AF_UNSPEC, UDP);
}

Socket::ptr Socket::Adopt(int fd) {
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) != 0) return nullptr;
    const Address::ptr local = detail::LocalAddressOf(fd);
    if (!local || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) return nullptr;

    ptr socket(new Socket(io::Adopt(fd), local->getFamily(), type, 0));
    if (socket->isTcp()) DisableNagle(fd);
    socket->m_remote = QueryAddress(fd, getpeername);
    socket->m_connected = socket->m_remote != nullptr;
    return socket;
}

Socket::Socket(int fd, int family, int type, int protocol) noexcept
    : m_fd(fd), m_family(family), m_type(type & ~kDescriptorFlags), m_protocol(protocol) {}

Socket::Socket(int family, int type, int protocol) : Socket(-1, family, type, protocol) {
    m_fd = io::Adopt(openDescriptor());
    if (m_fd < 0) {
        m_openError = errno;
        m_state = kClosed;
    }
}

// TCP_NODELAY comes from the listener.
Socket::Socket(const Socket& listener, Accepted accepted) noexcept
    : Socket(accepted.fd.release(), listener.m_family, listener.m_type, listener.m_protocol) {
    m_remote = std::move(accepted.peer);
    m_connected = true;
}

Socket::~Socket() {
    const ErrnoGuard keepErrno;
    if (isValid()) io::Close(m_fd);
}

int Socket::openDescriptor() const noexcept {
    const int fd = detail::OpenSocket(m_family, m_type | kDescriptorFlags, m_protocol);
    if (fd >= 0 && isTcp()) DisableNagle(fd);
    return fd;
}

void Socket::reopen() noexcept {
    const ErrnoGuard keepErrno;
    const Use use(*this);
    if (!use) return;
    m_connected = false;
    m_remote = nullptr;
    const UniqueFd fresh(openDescriptor());
    if (fresh && detail::DuplicateOnto(fresh.get(), m_fd) == m_fd) {
        io::Adopt(m_fd);
    } else {
        Socket::close();
    }
}

bool Socket::bind(const Address::ptr& address) {
    if (!IsGiven(address)) return false;
    const Use use(*this);
    if (!use || (isTcp() && !setOption(SOL_SOCKET, SO_REUSEADDR, 1))) return false;
    if (::bind(m_fd, address->getAddr(), address->getAddrLen()) == 0) return true;
    const auto* path = dynamic_cast<const UnixAddress*>(address.get());
    return errno == EADDRINUSE && path && path->isFile() && detail::BindOverDeadSocket(m_fd, *path);
}

bool Socket::listen(int backlog) {
    const Use use(*this);
    return use && ::listen(m_fd, backlog) == 0;
}

Socket::Accepted Socket::acceptDescriptor(Timeout timeout) {
    const Use use(*this);
    if (!use) return {};
    sockaddr_storage storage;
    auto* peer = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    io::UniqueFd fd(io::Accept(m_fd, peer, &length, kDescriptorFlags, recvDeadline(timeout)));
    if (!fd) {
        failed(-1, timeout);
        return {};
    }
    return {std::move(fd), Address::Create(peer, length)};
}

Socket::ptr Socket::accept(Timeout timeout) {
    Accepted accepted = acceptDescriptor(timeout);
    return accepted.fd ? std::make_shared<Socket>(*this, std::move(accepted)) : nullptr;
}

Deadline Socket::connectDeadline(Timeout timeout) const {
    return timeout.deadlineOr(detail::DefaultConnectTimeout());
}

bool Socket::connect(const Address::ptr& address, Timeout timeout) {
    if (!IsGiven(address)) return false;
    const Use use(*this);
    if (!use) return false;
    if (m_connected && m_type != UDP) {
        errno = EISCONN;
        return false;
    }
    const sockaddr* peer = address->getAddr();
    if (io::Connect(m_fd, peer, address->getAddrLen(), connectDeadline(timeout)) != 0) {
        failed(-1, timeout);
        // Otherwise an attempt that timed out would go on in the kernel.
        if (isTcp()) reopen();
        return false;
    }
    m_remote = Address::Create(peer, address->getAddrLen());
    m_connected = true;
    return true;
}

bool Socket::shutdownWrite(Timeout) { return shutdown(SHUT_WR); }

bool Socket::shutdown(int how) {
    const Use use(*this);
    detail::FlushHeldSends();
    return use && ::shutdown(m_fd, how) == 0;
}

bool Socket::close() {
    const ErrnoGuard keepErrno;
    const Use use(*this);
    if (use && m_state.fetch_or(kClosed, std::memory_order_acq_rel) > kUser + kClosed) {
        detail::FlushHeldSends();
        io::Revoke(m_fd);
        // That reaches fibers. This reaches plain threads, and tells the peer without delay.
        if (m_connected) ::shutdown(m_fd, SHUT_RDWR);
    }
    return true;
}

bool Socket::cancelAll() {
    const Use use(*this);
    return use && io::CancelWaits(m_fd);
}

void Socket::setRecvTimeout(int64_t milliseconds) noexcept {
    m_recvTimeout = StandingTimeout(std::chrono::milliseconds(milliseconds));
}

void Socket::setSendTimeout(int64_t milliseconds) noexcept {
    m_sendTimeout = StandingTimeout(std::chrono::milliseconds(milliseconds));
}

int64_t Socket::getRecvTimeout() const noexcept { return ToMilliseconds(m_recvTimeout); }
int64_t Socket::getSendTimeout() const noexcept { return ToMilliseconds(m_sendTimeout); }

bool Socket::getOption(int level, int option, void* value, socklen_t* size) const {
    const Use use(*this);
    return use && getsockopt(m_fd, level, option, value, size) == 0;
}

bool Socket::setOption(int level, int option, const void* value, socklen_t size) {
    const Use use(*this);
    if (!use || setsockopt(m_fd, level, option, value, size) != 0) return false;
    // The kernel's own timeouts would never act, because no call waits inside it.
    if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO)) {
        const auto& time = *static_cast<const timeval*>(value);
        const std::chrono::duration<double> limit(time.tv_sec + time.tv_usec / 1e6);
        (option == SO_RCVTIMEO ? m_recvTimeout : m_sendTimeout) = StandingTimeout(limit);
    }
    return true;
}

int Socket::getError() {
    int error = 0;
    return getOption(SOL_SOCKET, SO_ERROR, error) ? error : errno;
}

Address::ptr Socket::getLocalAddress() const {
    if (m_local) return m_local;
    const ErrnoGuard keepErrno;
    const Use use(*this);
    const Address::ptr address = use ? detail::LocalAddressOf(m_fd) : nullptr;
    return address ? address : std::make_shared<UnknownAddress>();
}

Address::ptr Socket::getRemoteAddress() const {
    return m_remote ? m_remote : std::make_shared<UnknownAddress>();
}

void Socket::setAddresses(Address::ptr local, Address::ptr remote) noexcept {
    m_local = std::move(local);
    m_remote = std::move(remote);
}

std::string Socket::toString() const {
    std::string text = "[Socket ";
    text += isValid() ? "fd=" + std::to_string(m_fd) + " local=" + getLocalAddress()->toString()
                      : "closed";
    if (m_remote) text += " remote=" + m_remote->toString();
    return text + ']';
}

std::ostream& operator<<(std::ostream& out, const Socket& socket) {
    return out << socket.toString();
}

}  // namespace sylar
