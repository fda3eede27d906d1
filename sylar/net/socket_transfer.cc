// A Socket's reads and writes.
#include <algorithm>
#include <climits>
#include <csignal>
#include <span>

#include "sylar/base/compiler.h"
#include "sylar/base/system_calls.h"
#include "sylar/io/held_calls.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/net/socket.h"
#include "sylar/net/socket_use.h"

namespace sylar {
namespace {

io::Limit LimitUnlessDontWait(int flags, Deadline deadline) {
    return flags & MSG_DONTWAIT ? io::Limit() : io::Limit(deadline);
}

// The kernel wakes a writer only once much of its buffer is free. A client that reads more slowly
// than that is not stalled, so the socket's own timeout ends with one more try.
template <class Send>
[[gnu::always_inline]] inline ssize_t WithLastTry(Timeout timeout, io::Limit limit, Send send) {
    const ssize_t result = send(limit);
    if (SYLAR_LIKELY(result >= 0) || errno != ETIMEDOUT || timeout.given()) return result;
    return send(io::Limit(Deadline::Immediate()));
}

// sendfile has no MSG_NOSIGNAL. So the signal is blocked, and taken if the call may have raised it.
// The mask is the thread's: no other fiber may run meanwhile.
ssize_t TrySendFileWithoutSignal(int socket, int file, off_t& offset, size_t size) {
    const ThreadBlockingScope noSwitch;
    sigset_t pipe;
    sigset_t before;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
    const ssize_t count = io::SendFile(socket, file, &offset, size, Deadline::Immediate());

    const ErrnoGuard keepErrno;
    if (count != static_cast<ssize_t>(size)) detail::TakePendingSignal(pipe);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return count;
}

}  // namespace

// For a call that moved nothing.
ssize_t Socket::failed(ssize_t result, Timeout timeout) noexcept {
    if (!isValid()) {
        errno = EBADF;
        return -1;
    }
    if (result < 0 && errno == ETIMEDOUT && !timeout.given() && m_counters) ++m_counters->timeouts;
    return result;
}

ssize_t Socket::received(ssize_t result, int flags, Timeout timeout) noexcept {
    if (SYLAR_UNLIKELY(result <= 0)) return failed(result, timeout);
    if (m_counters && !(flags & MSG_PEEK)) {
        m_counters->bytesReceived.fetch_add(result, std::memory_order_relaxed);
    }
    return result;
}

ssize_t Socket::sent(ssize_t result, Timeout timeout) noexcept {
    if (SYLAR_UNLIKELY(result <= 0)) return failed(result, timeout);
    if (m_counters) m_counters->bytesSent.fetch_add(result, std::memory_order_relaxed);
    return result;
}

SYLAR_HOT ssize_t Socket::recv(void* buffer, size_t size, int flags, Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    const io::Limit limit = LimitUnlessDontWait(flags, recvDeadline(timeout));
    return received(detail::RecvHeld(m_fd, buffer, size, flags, limit), flags, timeout);
}

SYLAR_HOT ssize_t Socket::send(const void* data, size_t size, int flags, Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    const io::Limit limit = LimitUnlessDontWait(flags, sendDeadline(timeout));
    const auto attempt = [&](const io::Limit& until) {
        return detail::SendHeld(m_fd, data, size, flags | MSG_NOSIGNAL, until);
    };
    return sent(WithLastTry(timeout, limit, attempt), timeout);
}

ssize_t Socket::receiveMessage(iovec* buffers, size_t count, Address* from, int flags,
                               Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    if (from && from->getFamily() != m_family) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    sockaddr_storage storage;
    auto* sender = reinterpret_cast<sockaddr*>(&storage);
    msghdr message = detail::MessageOf({buffers, std::min<size_t>(count, IOV_MAX)});
    message.msg_name = from ? sender : nullptr;
    message.msg_namelen = from ? sizeof storage : 0;
    const io::Limit limit = LimitUnlessDontWait(flags, recvDeadline(timeout));
    // The kernel copies a message's header and parts, which is a tenth of a small datagram's cost.
    const ssize_t result = from && count == 1
                               ? io::RecvFrom(m_fd, buffers->iov_base, buffers->iov_len, flags,
                                              sender, &message.msg_namelen, limit)
                               : detail::RecvMsgHeld(m_fd, &message, flags, limit);
    if (from && result >= 0) from->assign(sender, message.msg_namelen);
    return received(result, flags, timeout);
}

ssize_t Socket::sendMessage(const iovec* buffers, size_t count, const Address* to, int flags,
                            Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    msghdr message = detail::MessageOf({buffers, count});
    message.msg_name = to ? const_cast<sockaddr*>(to->getAddr()) : nullptr;
    message.msg_namelen = to ? to->getAddrLen() : 0;
    const io::Limit limit = LimitUnlessDontWait(flags, sendDeadline(timeout));
    const auto attempt = [&](const io::Limit& until) {
        return to && count == 1
                   ? io::SendTo(m_fd, buffers->iov_base, buffers->iov_len, flags | MSG_NOSIGNAL,
                                to->getAddr(), to->getAddrLen(), until)
                   : detail::SendMsgHeld(m_fd, &message, flags | MSG_NOSIGNAL, until);
    };
    return sent(WithLastTry(timeout, limit, attempt), timeout);
}

ssize_t Socket::recv(iovec* buffers, size_t count, int flags, Timeout timeout) {
    return receiveMessage(buffers, count, nullptr, flags, timeout);
}

ssize_t Socket::send(const iovec* buffers, size_t count, int flags, Timeout timeout) {
    // The kernel takes IOV_MAX parts at a time.
    ssize_t total = 0;
    for (; count > IOV_MAX && m_type == TCP; buffers += IOV_MAX, count -= IOV_MAX) {
        const auto size = static_cast<ssize_t>(detail::TotalSize({buffers, IOV_MAX}));
        const ssize_t result = sendMessage(buffers, IOV_MAX, nullptr, flags, timeout);
        if (result < 0) return total > 0 ? total : result;
        total += result;
        if (result < size) return total;
    }
    const ssize_t result = sendMessage(buffers, count, nullptr, flags, timeout);
    return result < 0 && total > 0 ? total : total + result;
}

bool Socket::sendAll(std::string_view data, Timeout timeout) {
    do {
        const ssize_t count = send(data.data(), data.size(), 0, timeout);
        if (count < 0) return false;
        data.remove_prefix(count);
    } while (!data.empty());
    return true;
}

ssize_t Socket::sendFile(int file, off_t offset, size_t size, Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    detail::FlushHeldSends();
    const Deadline deadline = sendDeadline(timeout);
    size_t total = 0;
    for (bool expired = false; total < size;) {
        const ssize_t count = TrySendFileWithoutSignal(m_fd, file, offset, size - total);
        if (count == 0) break;
        if (count > 0) total += count;
        if (total == size) break;
        if (!expired && (count > 0 || errno == ETIMEDOUT)) {
            // As in `send`, room that was too little to wake us gets one more try.
            if (io::Wait(m_fd, POLLOUT, deadline) >= 0) continue;
            expired = errno == ETIMEDOUT;
            if (expired) continue;
        }
        if (total == 0) return failed(-1, timeout);
        break;
    }
    return sent(static_cast<ssize_t>(total), timeout);
}

ssize_t Socket::recvFrom(void* buffer, size_t size, const Address::ptr& from, int flags,
                         Timeout timeout) {
    iovec part{buffer, size};
    return recvFrom(&part, 1, from, flags, timeout);
}

ssize_t Socket::recvFrom(iovec* buffers, size_t count, const Address::ptr& from, int flags,
                         Timeout timeout) {
    if (m_type != TCP) return receiveMessage(buffers, count, from.get(), flags, timeout);
    if (from && m_remote) from->assign(m_remote->getAddr(), m_remote->getAddrLen());
    return recv(buffers, count, flags, timeout);
}

ssize_t Socket::sendTo(const void* data, size_t size, const Address::ptr& to, int flags,
                       Timeout timeout) {
    const iovec part{const_cast<void*>(data), size};
    return sendTo(&part, 1, to, flags, timeout);
}

ssize_t Socket::sendTo(const iovec* buffers, size_t count, const Address::ptr& to, int flags,
                       Timeout timeout) {
    if (m_type == TCP && m_connected) return send(buffers, count, flags, timeout);
    return sendMessage(buffers, count, to.get(), flags, timeout);
}

}  // namespace sylar
