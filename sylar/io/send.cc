#include "sylar/io/fd_call.h"
#include "sylar/io/non_socket.h"
#include "sylar/io/platform.h"

namespace sylar::io {

using detail::FdCall;
using detail::FdKind;
using Parts = std::span<const iovec>;

namespace {

#ifdef MSG_FASTOPEN
constexpr int kConnectsToo = MSG_FASTOPEN;
#else
constexpr int kConnectsToo = 0;
#endif

[[gnu::noinline]] ssize_t SendRest(FdCall& call, Parts parts, size_t sent, int flags) noexcept {
    if (flags & MSG_DONTWAIT || !detail::IsStreamSocket(call.kind())) return call.partial(sent);
    // The address and the ancillary data went with the first bytes.
    return call.writeRest(parts, sent, [&](Parts rest) {
        const msghdr message = detail::MessageOf(rest);
        return sendmsg(call.fd(), &message, (flags & ~kConnectsToo) | MSG_DONTWAIT | MSG_NOSIGNAL);
    });
}

[[gnu::always_inline]] inline ssize_t SendBuffer(FdCall& call, const void* data, size_t size,
                                                 int flags) noexcept {
    auto attempt = [&] { return send(call.fd(), data, size, flags | MSG_DONTWAIT); };
    const ssize_t sent = flags & MSG_DONTWAIT ? call.once(attempt) : call.run(attempt);
    if (SYLAR_LIKELY(sent < 0 || static_cast<size_t>(sent) == size)) return sent;
    const iovec whole{const_cast<void*>(data), size};
    return SendRest(call, {&whole, 1}, sent, flags);
}

/// The start of a send that may name its receiver. Its arguments are read only after the kernel
/// has.
template <class Attempt, class IsAddressed>
ssize_t SendFirst(FdCall& call, int flags, Attempt attempt, IsAddressed isAddressed) noexcept {
    const bool awaitsConnection = flags & kConnectsToo && !(flags & MSG_DONTWAIT);
    const ssize_t sent =
        SYLAR_UNLIKELY(awaitsConnection) ? call.runConnecting(attempt) : call.once(attempt);
    if (sent >= 0 || errno != EAGAIN || flags & MSG_DONTWAIT) return sent;
    // An unconnected Unix socket stays writable when it is the receiver's queue that is full.
    const bool pauses = isAddressed() && call.kind() == FdKind::message_socket;
    return pauses ? call.runWithPauses(attempt) : call.run(attempt, true);
}

ssize_t SendMessage(FdCall& call, const msghdr* message, int flags) noexcept {
    const ssize_t sent = SendFirst(
        call, flags, [&] { return sendmsg(call.fd(), message, flags | MSG_DONTWAIT); },
        [&] { return message->msg_name != nullptr; });
    if (sent < 0) return sent;
    const Parts parts = detail::PartsOf(*message);
    if (static_cast<size_t>(sent) == detail::TotalSize(parts)) return sent;
    return SendRest(call, parts, sent, flags);
}

[[gnu::always_inline]] inline ssize_t WriteBuffer(FdCall& call, const void* data,
                                                  size_t size) noexcept {
    if (SYLAR_LIKELY(detail::IsSocket(call.kind()))) return SendBuffer(call, data, size, 0);
    const iovec part{const_cast<void*>(data), size};
    if (call.kind() != FdKind::file && size > 0) return WriteNonSocket(call, {&part, 1});
    const ThreadBlockingScope unhooked;
    return write(call.fd(), data, size);
}

ssize_t CopyFile(FdCall& call, int in, off_t* offset, size_t size) noexcept {
    constexpr size_t kChunk = size_t{128} << 10;
    const std::unique_ptr<char[]> buffer(new (std::nothrow) char[std::min(size, kChunk)]);
    if (!buffer) return detail::FailWith(ENOMEM);
    const off_t start = offset ? *offset : lseek(in, 0, SEEK_CUR);
    size_t total = 0;
    ssize_t sent = 0;
    for (ssize_t got = 0; total < size && sent == got; total += std::max<ssize_t>(sent, 0)) {
        sent = got = pread(in, buffer.get(), std::min(size - total, kChunk), start + total);
        if (got <= 0) break;
        sent = WriteBuffer(call, buffer.get(), got);
    }
    if (sent < 0 && total == 0) return -1;
    if (offset) {
        *offset = start + total;
    } else {
        lseek(in, start + total, SEEK_SET);
    }
    return call.partial(total);
}

}  // namespace

SYLAR_HOT ssize_t Write(int fd, const void* data, size_t size, const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    return WriteBuffer(call, data, size);
}

ssize_t WriteV(int fd, const iovec* parts, int count, const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    const Parts all = detail::PartsOrNone(parts, call.kind() == FdKind::file ? 0 : count);
    if (detail::TotalSize(all) == 0) {
        const ThreadBlockingScope unhooked;
        return writev(fd, parts, count);
    }
    if (!detail::IsSocket(call.kind())) return WriteNonSocket(call, all);
    const msghdr message = detail::MessageOf(all);
    return SendMessage(call, &message, 0);
}

SYLAR_HOT ssize_t Send(int fd, const void* data, size_t size, int flags,
                       const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    return SendBuffer(call, data, size, flags);
}

ssize_t SendTo(int fd, const void* data, size_t size, int flags, const sockaddr* to,
               socklen_t toSize, const Limit& limit) noexcept {
    if (!to) return Send(fd, data, size, flags, limit);
    FdCall call(fd, POLLOUT, limit);
    const ssize_t sent = SendFirst(
        call, flags, [&] { return sendto(fd, data, size, flags | MSG_DONTWAIT, to, toSize); },
        [] { return true; });
    if (SYLAR_LIKELY(sent < 0 || static_cast<size_t>(sent) == size)) return sent;
    const iovec whole{const_cast<void*>(data), size};
    return SendRest(call, {&whole, 1}, sent, flags);
}

ssize_t SendMsg(int fd, const msghdr* message, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    return SendMessage(call, message, flags);
}

ssize_t SendFile(int out, int in, off_t* offset, size_t size, const Limit& limit) noexcept {
    FdCall call(out, POLLOUT, limit);
    if (call.kind() == FdKind::file) {
        return call.blocking([&] { return detail::SendFileOnce(out, in, offset, size); });
    }
    if (!call.isNonblocking()) {
        // Sending nothing has the kernel check the arguments.
        auto check = [&] { return detail::SendFileOnce(out, in, offset, 0); };
        if (call.kind() != FdKind::pipe && call.once(check) < 0) return -1;
        return CopyFile(call, in, offset, size);
    }
    size_t total = 0;
    do {
        const ssize_t sent =
            call.run([&] { return detail::SendFileOnce(out, in, offset, size - total); });
        if (sent < 0 && total == 0) return -1;
        if (sent <= 0) break;
        total += sent;
    } while (total < size);
    return call.partial(total);
}

}  // namespace sylar::io
