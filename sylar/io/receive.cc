#include <sys/ioctl.h>

#include <climits>

#include "sylar/io/fd_call.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/io/platform.h"

namespace sylar::io {

using detail::FdCall;
using detail::FdKind;

namespace {

#ifdef MSG_ERRQUEUE
constexpr int kErrorQueue = MSG_ERRQUEUE;
#else
constexpr int kErrorQueue = 0;
#endif

// Whether the kernel returns at once from a receive with these flags, even on a blocking socket.
bool ReceiveNeverWaits(FdCall& call, int flags) noexcept {
    if (flags & MSG_DONTWAIT) return true;
    if (flags & MSG_OOB && detail::IsStreamSocket(call.kind())) return true;
    return flags & kErrorQueue;
}

ssize_t ReceiveSome(FdCall& call, void* buffer, size_t size) noexcept {
    const ssize_t got = call.run([&] { return recv(call.fd(), buffer, size, MSG_DONTWAIT); },
                                 size > 0 && call.isDrained());
    call.noteRead(got, size);
    return got;
}

// A peek consumes nothing, so the socket stays ready and there is no event to wait for.
ssize_t PeekAll(FdCall& call, msghdr& message, int flags, size_t wanted) noexcept {
    for (const msghdr request = message;; message = request) {
        const bool ended = detail::PollOnce(call.fd(), detail::kPeerClosed | POLLPRI) != 0;
        const ssize_t got = call.run([&] { return recvmsg(call.fd(), &message, flags); });
        if (got <= 0 || static_cast<size_t>(got) == wanted || ended) return got;
        if (call.kind() != FdKind::tcp || call.pause() != 0) return call.partial(got);
    }
}

// MSG_WAITALL on a stream. As in the kernel, ancillary data ends the call.
ssize_t ReceiveAll(FdCall& call, msghdr& message, int flags) noexcept {
    detail::IovecCursor cursor({message.msg_iov, static_cast<size_t>(message.msg_iovlen)});
    const msghdr request = message;
    for (size_t total = 0;;) {
        const auto parts = cursor.next();
        msghdr piece = request;
        piece.msg_iov = const_cast<iovec*>(parts.data());
        piece.msg_iovlen = parts.size();
        const ssize_t got = call.run([&] {
            // Reading on would consume the error, which belongs to the next call.
            int unread = 1;
            if (total > 0 && call.wasReset()) ioctl(call.fd(), FIONREAD, &unread);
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
        if (got == 0 || cursor.atEnd() || ancillary) return call.partial(total);
    }
}

ssize_t ReceiveMessage(FdCall& call, msghdr* message, int flags) noexcept {
    auto attempt = [&] { return recvmsg(call.fd(), message, flags | MSG_DONTWAIT); };
    if (ReceiveNeverWaits(call, flags)) return call.once(attempt);
    if (!(flags & MSG_WAITALL) || !message || !detail::IsStreamSocket(call.kind())) {
        return call.run(attempt);
    }
    const size_t count = message->msg_iovlen;
    const size_t wanted = count > IOV_MAX ? 0 : detail::TotalSize({message->msg_iov, count});
    if (wanted == 0) return call.run(attempt);
    flags = (flags & ~MSG_WAITALL) | MSG_DONTWAIT;
    return flags & MSG_PEEK ? PeekAll(call, *message, flags, wanted)
                            : ReceiveAll(call, *message, flags);
}

ssize_t ReadNonSocket(FdCall& call, std::span<const iovec> parts) noexcept {
    return call.run([&]() -> ssize_t {
        const ssize_t got = detail::ReadWithoutWaiting(call.fd(), parts);
        if (got >= 0 || errno != EOPNOTSUPP) return got;
        if (detail::PollOnce(call.fd(), POLLIN) || call.isNonblocking()) {
            return readv(call.fd(), parts.data(), static_cast<int>(parts.size()));
        }
        errno = EAGAIN;
        return -1;
    });
}

}  // namespace

ssize_t Read(int fd, void* buffer, size_t size, const Limit& limit) noexcept {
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
    const bool valid = parts && count > 0 && count <= IOV_MAX;
    const std::span<const iovec> all(parts, valid ? count : 0);
    const size_t size = detail::TotalSize(all);
    if (call.kind() == FdKind::file || size == 0) {
        const ThreadBlockingScope unhooked;
        return readv(fd, parts, count);
    }
    if (!detail::IsSocket(call.kind())) return ReadNonSocket(call, all);
    msghdr message{};
    message.msg_iov = const_cast<iovec*>(parts);
    message.msg_iovlen = count;
    const ssize_t got =
        call.run([&] { return recvmsg(fd, &message, MSG_DONTWAIT); }, call.isDrained());
    call.noteRead(got, size);
    return got;
}

ssize_t Recv(int fd, void* buffer, size_t size, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    if (SYLAR_LIKELY((flags & ~MSG_NOSIGNAL) == 0)) {
        call.kind();  // Only a socket known to be TCP can skip the read that would find nothing.
        return ReceiveSome(call, buffer, size);
    }
    iovec part{buffer, size};
    msghdr message{};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    return ReceiveMessage(call, &message, flags);
}

ssize_t RecvMsg(int fd, msghdr* message, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    return ReceiveMessage(call, message, flags);
}

}  // namespace sylar::io
