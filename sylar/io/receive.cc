#include <sys/ioctl.h>

#include "sylar/io/fd_call.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/io/non_socket.h"
#include "sylar/io/socket_option.h"

namespace sylar::io {

using detail::FdCall;
using detail::FdKind;
using detail::SocketOption;

namespace {

// Whether the kernel returns at once from a receive with these flags, even on a blocking socket.
bool ReceiveNeverWaits(FdCall& call, int flags) noexcept {
    if (flags & MSG_DONTWAIT) return true;
    if (flags & MSG_OOB && detail::IsStreamSocket(call.kind())) return true;
#ifdef MSG_ERRQUEUE
    if (flags & MSG_ERRQUEUE) {  // These families have no error queue, and ignore the flag.
        const int family = SocketOption(call.fd(), SO_DOMAIN);
        return family != AF_UNIX && family != AF_NETLINK;
    }
#endif
    return false;
}

bool UsesLowWaterMarks() noexcept {
    return SYLAR_UNLIKELY(detail::g_lowWaterMarksAreUsed.load(std::memory_order_relaxed));
}

/// Whether a receive with these flags may have to wait for more than its first byte.
bool MayGather(FdCall& call, int flags) noexcept {
    return (flags & MSG_WAITALL || UsesLowWaterMarks()) && detail::IsStreamSocket(call.kind());
}

// A peek consumes nothing, so the socket stays ready and there is no event to wait for.
ssize_t PeekAtLeast(FdCall& call, msghdr& message, int flags, size_t least) noexcept {
    for (const msghdr request = message;; message = request) {
        const bool ended = detail::PollOnce(call.fd(), detail::kPeerClosed | POLLPRI) != 0;
        const ssize_t got = call.run([&] { return recvmsg(call.fd(), &message, flags); });
        if (got <= 0 || static_cast<size_t>(got) >= least || ended) return got;
        if (call.kind() != FdKind::tcp || call.pause() != 0) return call.partial(got);
    }
}

// MSG_WAITALL or SO_RCVLOWAT on a stream. As in the kernel, ancillary data ends the call.
ssize_t ReceiveAtLeast(FdCall& call, msghdr& message, int flags, size_t least) noexcept {
    detail::IovecCursor cursor(detail::PartsOf(message));
    const msghdr request = message;
    for (size_t total = 0;;) {
        const auto parts = cursor.next();
        msghdr piece = request;
        piece.msg_iov = const_cast<iovec*>(parts.data());
        piece.msg_iovlen = parts.size();
        const ssize_t got = call.run([&] {
            // Reading on would consume the error, which TCP keeps for the next call.
            int unread = 1;
            if (total > 0 && call.kind() == FdKind::tcp &&
                detail::PollOnce(call.fd(), 0) & POLLHUP) {
                ioctl(call.fd(), FIONREAD, &unread);
            }
            return unread == 0 ? 0 : recvmsg(call.fd(), &piece, flags);
        });
        if (got < 0 && total == 0) return got;
        if (got <= 0 && total > 0) return call.partial(total);
        message = piece;
        message.msg_iov = request.msg_iov;
        message.msg_iovlen = request.msg_iovlen;
        total += got;
        cursor.advance(got);
        const bool ancillary = call.kind() != FdKind::tcp &&
                               (piece.msg_controllen > 0 || piece.msg_flags & MSG_CTRUNC);
        if (got == 0 || total >= least || ancillary) return call.partial(total);
    }
}

ssize_t ReceiveMessage(FdCall& call, msghdr* message, int flags) noexcept {
    const auto attempt = [&] { return recvmsg(call.fd(), message, flags | MSG_DONTWAIT); };
    if (ReceiveNeverWaits(call, flags)) return call.once(attempt);
    if (!MayGather(call, flags) || !detail::IsReadable(message)) {
        const ssize_t got = call.run(attempt);
        if (!call.metShutdown(got)) return got;
        if (message->msg_name) message->msg_namelen = 0;
        message->msg_controllen = message->msg_flags = 0;
        return call.partial(0);
    }
    size_t least = detail::TotalSize(detail::PartsOrNone(message->msg_iov, message->msg_iovlen));
    if (!(flags & MSG_WAITALL)) {
        least = std::min<size_t>(least, SocketOption(call.fd(), SO_RCVLOWAT));
    }
    if (least <= 1) return call.run(attempt);
    flags = (flags & ~MSG_WAITALL) | MSG_DONTWAIT;
    return flags & MSG_PEEK ? PeekAtLeast(call, *message, flags, least)
                            : ReceiveAtLeast(call, *message, flags, least);
}

[[gnu::noinline]] ssize_t ReceiveAsMessage(FdCall& call, iovec part, int flags,
                                           sockaddr* from = nullptr,
                                           socklen_t* fromSize = nullptr) noexcept {
    msghdr message = detail::MessageOf({&part, 1});
    message.msg_name = from;
    message.msg_namelen = from ? *fromSize : 0;
    const ssize_t got = ReceiveMessage(call, &message, flags);
    if (from && got >= 0) *fromSize = message.msg_namelen;
    return got;
}

/// A receive without flags, of up to `size` bytes.
template <class Attempt>
[[gnu::always_inline]] inline ssize_t ReceivePlainly(FdCall& call, size_t size,
                                                     Attempt attempt) noexcept {
    const ssize_t got = call.run(attempt, size > 0 && call.isDrained());
    call.noteRead(got, size);
    return call.metShutdown(got) ? call.partial(0) : got;
}

[[gnu::always_inline]] inline ssize_t ReceiveSome(FdCall& call, void* buffer,
                                                  size_t size) noexcept {
    if (UsesLowWaterMarks()) return ReceiveAsMessage(call, {buffer, size}, 0);
    return ReceivePlainly(call, size, [&] { return recv(call.fd(), buffer, size, MSG_DONTWAIT); });
}

}  // namespace

SYLAR_HOT ssize_t Read(int fd, void* buffer, size_t size, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    if (SYLAR_LIKELY(detail::IsSocket(call.kind()) && size > 0)) {
        return ReceiveSome(call, buffer, size);
    }
    const iovec part{buffer, size};
    if (call.kind() != FdKind::file && size > 0) return ReadNonSocket(call, {&part, 1});
    const ThreadBlockingScope unhooked;
    return read(fd, buffer, size);
}

ssize_t ReadV(int fd, const iovec* parts, int count, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    const auto all = detail::PartsOrNone(parts, call.kind() == FdKind::file ? 0 : count);
    const size_t size = detail::TotalSize(all);
    if (size == 0) {
        const ThreadBlockingScope unhooked;
        return readv(fd, parts, count);
    }
    if (!detail::IsSocket(call.kind())) return ReadNonSocket(call, all);
    msghdr message = detail::MessageOf(all);
    if (UsesLowWaterMarks()) return ReceiveMessage(call, &message, 0);
    return ReceivePlainly(call, size, [&] { return recvmsg(fd, &message, MSG_DONTWAIT); });
}

SYLAR_HOT ssize_t Recv(int fd, void* buffer, size_t size, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    if (SYLAR_LIKELY((flags & ~MSG_NOSIGNAL) == 0)) {
        call.kind();  // Only a socket known to be TCP can skip the read that would find nothing.
        return ReceiveSome(call, buffer, size);
    }
    return ReceiveAsMessage(call, {buffer, size}, flags);
}

ssize_t RecvFrom(int fd, void* buffer, size_t size, int flags, sockaddr* from, socklen_t* fromSize,
                 const Limit& limit) noexcept {
    if (!from) return Recv(fd, buffer, size, flags, limit);
    FdCall call(fd, POLLIN, limit);
    if (MayGather(call, flags) && detail::IsReadable(fromSize)) {
        return ReceiveAsMessage(call, {buffer, size}, flags, from, fromSize);
    }
    auto attempt = [&] { return recvfrom(fd, buffer, size, flags | MSG_DONTWAIT, from, fromSize); };
    const ssize_t got = ReceiveNeverWaits(call, flags) ? call.once(attempt) : call.run(attempt);
    if (!call.metShutdown(got)) return got;
    if (!detail::IsReadable(fromSize)) return detail::FailWith(EFAULT);
    *fromSize = 0;
    return call.partial(0);
}

ssize_t RecvMsg(int fd, msghdr* message, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    return ReceiveMessage(call, message, flags);
}

}  // namespace sylar::io
