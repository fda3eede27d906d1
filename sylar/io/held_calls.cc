// What need not wait is cheapest as a plain system call, so the ring gets the receives that must,
// and the sends that can share a system call. Whenever a request comes back with EAGAIN the call
// goes on as on any other back end.
//
// Accepts stay off the ring: a request would keep a killed process's port open until the kernel had
// torn the ring down, and could swallow the wake-up of another process on the same listener.
#include "sylar/io/held_calls.h"

#include "sylar/io/fd_call.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/io/user_memory.h"

namespace sylar::detail {
namespace {

// Above this the copy outweighs the system call, and the bytes would leave the cache meanwhile.
constexpr size_t kLargestQueuedSend = size_t{16} << 10;
constexpr int kQueuedSendFlags = MSG_NOSIGNAL | MSG_DONTWAIT;

ssize_t AsLibc(int result) noexcept { return result >= 0 ? result : FailWith(-result); }

/// `direct` is the request as a system call that cannot block, and `byReadiness` the whole call.
template <class Direct, class ByReadiness>
[[gnu::always_inline]] inline ssize_t Receive(Ring& ring, const Request& request, size_t wanted,
                                              Deadline deadline, Direct direct,
                                              ByReadiness byReadiness) noexcept {
    const int callersErrno = errno;
    FdCall call(request.fd, POLLIN, deadline);
    const uint32_t reactor = t_reactor->id();
    const bool isStream = IsStreamSocket(call.kind());
    const auto isShort = [&](ssize_t got) { return got > 0 && static_cast<size_t>(got) < wanted; };
    if (!call.context().isLikelyDrainedOn(reactor)) {
        const ssize_t got = call.once(direct);
        call.noteRead(got, wanted);
        if (isShort(got) && isStream) ring.expectAnswerFrom(t_fiber);
        if (got >= 0 || errno != EAGAIN) return got;
    }

    RingCall onRing(ring);
    const int result = onRing.attempt(request, POLLIN, deadline);
    call.context().noteRingRead(reactor, isShort(result) && isStream);
    if (SYLAR_LIKELY(result >= 0)) {
        if (isShort(result)) ring.expectAnswerFrom(t_fiber);
        return call.partial(result);
    }
    if (result != -ECANCELED && result != -EAGAIN) return FailWith(-result);
    errno = callersErrno;
    if (onRing.interruption() == 0) return byReadiness();
    // The request may never have looked, and every call gets one try.
    const ssize_t got = call.once(direct);
    return got < 0 && errno == EAGAIN ? FailWith(onRing.interruption()) : got;
}

/// The result of a send of which `sent` bytes went first, and whose `rest` is a call of its own.
template <class Rest>
ssize_t SendAfter(size_t sent, Rest rest) noexcept {
    const int callersErrno = errno;
    const ssize_t more = rest();
    if (sent == 0) return more;
    errno = callersErrno;
    return static_cast<ssize_t>(sent) + std::max<ssize_t>(more, 0);
}

ssize_t SendRestOf(int fd, const void* data, size_t size, size_t sent, Deadline deadline) noexcept {
    return SendAfter(sent, [&] {
        const char* rest = static_cast<const char*>(data) + sent;
        return io::Send(fd, rest, size - sent, MSG_NOSIGNAL, deadline);
    });
}

[[gnu::noinline]] ssize_t SendWithoutCopy(Ring& ring, int fd, const void* data, size_t size,
                                          Deadline deadline) noexcept {
    // A call that may not wait would have to drop the connection.
    if (FdContext::Of(fd).kind(fd) != FdKind::tcp || !t_fiber->checkInterrupted(deadline)) {
        return SendRestOf(fd, data, size, 0, deadline);
    }
    RingCall onRing(ring);
    const int result = onRing.attempt({.kind = Request::Kind::send_zero_copy,
                                       .fd = fd,
                                       .flags = MSG_NOSIGNAL | MSG_WAITALL,
                                       .data = data,
                                       .size = size},
                                      POLLOUT, deadline);
    if (onRing.interruption()) return result > 0 ? result : FailWith(onRing.interruption());
    // The pages count against RLIMIT_MEMLOCK, and not every kind of TCP socket can lend them.
    const bool mustCopy =
        result == -EAGAIN || result == -ENOMEM || result == -ENOBUFS || result == -EOPNOTSUPP;
    if (mustCopy) return SendRestOf(fd, data, size, 0, deadline);
    if (result < 0 || static_cast<size_t>(result) == size) return AsLibc(result);
    return SendRestOf(fd, data, size, result, deadline);
}

}  // namespace

ssize_t RecvOnRing(Ring& ring, int fd, void* buffer, size_t size, Deadline deadline) noexcept {
    return Receive(
        ring, {.kind = Request::Kind::receive, .fd = fd, .data = buffer, .size = size}, size,
        deadline, [&] { return recv(fd, buffer, size, MSG_DONTWAIT); },
        [&] { return io::Recv(fd, buffer, size, 0, deadline); });
}

ssize_t RecvMsgOnRing(Ring& ring, int fd, msghdr* message, Deadline deadline) noexcept {
    const size_t size = TotalSize(PartsOf(*message));
    const auto byReadiness = [&] { return io::RecvMsg(fd, message, 0, deadline); };
    if (size == 0) return byReadiness();
    return Receive(
        ring, {.kind = Request::Kind::receive_message, .fd = fd, .data = message}, size, deadline,
        [&] { return recvmsg(fd, message, MSG_DONTWAIT); }, byReadiness);
}

ssize_t SendOnRing(Ring& ring, int fd, const void* data, size_t size, Deadline deadline) noexcept {
    const bool queues = ring.shouldQueueSend(t_fiber) && size <= kLargestQueuedSend;
    if (SYLAR_UNLIKELY(size >= ring.zeroCopyFrom())) {
        return SendWithoutCopy(ring, fd, data, size, deadline);
    }
    if (!queues) return io::Send(fd, data, size, MSG_NOSIGNAL, deadline);
    const int sent = RingCall(ring).finish({.kind = Request::Kind::send,
                                            .fd = fd,
                                            .flags = kQueuedSendFlags,
                                            .data = data,
                                            .size = size},
                                           "write");
    if (SYLAR_LIKELY(static_cast<size_t>(sent) == size)) return sent;
    if (sent < 0 && sent != -EAGAIN) return FailWith(-sent);
    return SendRestOf(fd, data, size, std::max(sent, 0), deadline);
}

ssize_t SendMsgOnRing(Ring& ring, int fd, const msghdr* message, Deadline deadline) noexcept {
    const std::span<const iovec> parts = PartsOf(*message);
    const bool queues = ring.shouldQueueSend(t_fiber) && TotalSize(parts) <= kLargestQueuedSend;
    const Request request{
        .kind = Request::Kind::send_message, .fd = fd, .flags = kQueuedSendFlags, .data = message};
    const int first = queues ? RingCall(ring).finish(request, "write") : -EAGAIN;
    if (first == -EAGAIN) return io::SendMsg(fd, message, MSG_NOSIGNAL, deadline);
    if (first < 0) return FailWith(-first);

    ssize_t sent = first;
    IovecCursor cursor(parts);
    for (cursor.advance(sent); !cursor.atEnd();) {
        const auto next = cursor.next();
        const msghdr rest = MessageOf(next);
        const ssize_t goal = sent + static_cast<ssize_t>(TotalSize(next));
        sent = SendAfter(sent, [&] { return io::SendMsg(fd, &rest, MSG_NOSIGNAL, deadline); });
        if (sent < goal) break;
        cursor.advance(TotalSize(next));
    }
    return sent;
}

}  // namespace sylar::detail
