// Internal. The calls of calls.h, for a socket that the caller holds open until they return, as
// `Socket` does. That lets io_uring carry them out; the results are the same on every back end.
#pragma once

#include "sylar/io/calls.h"
#include "sylar/io/ring_call.h"

namespace sylar::detail {

// These need the calling fiber's ring, and a deadline that allows a wait.
ssize_t RecvOnRing(Ring& ring, int fd, void* buffer, size_t size, Deadline deadline) noexcept;
ssize_t RecvMsgOnRing(Ring& ring, int fd, msghdr* message, Deadline deadline) noexcept;
ssize_t SendOnRing(Ring& ring, int fd, const void* data, size_t size, Deadline deadline) noexcept;
ssize_t SendMsgOnRing(Ring& ring, int fd, const msghdr* message, Deadline deadline) noexcept;

/// The ring for a call that is plain, with no special flags, and may wait. Otherwise null.
inline Ring* RingFor(bool isPlain, const io::Limit& limit) noexcept {
    Ring* ring = RingOfFiber();
    return ring && isPlain && limit && !limit->isImmediate() ? ring : nullptr;
}

inline ssize_t RecvHeld(int fd, void* buffer, size_t size, int flags,
                        const io::Limit& limit) noexcept {
    Ring* ring = RingFor(flags == 0 && size > 0, limit);
    return ring ? RecvOnRing(*ring, fd, buffer, size, *limit)
                : io::Recv(fd, buffer, size, flags, limit);
}

inline ssize_t RecvMsgHeld(int fd, msghdr* message, int flags, const io::Limit& limit) noexcept {
    Ring* ring = RingFor(flags == 0, limit);
    return ring ? RecvMsgOnRing(*ring, fd, message, *limit)
                : io::RecvMsg(fd, message, flags, limit);
}

inline ssize_t SendHeld(int fd, const void* data, size_t size, int flags,
                        const io::Limit& limit) noexcept {
    Ring* ring = RingFor(flags == MSG_NOSIGNAL, limit);
    return ring ? SendOnRing(*ring, fd, data, size, *limit)
                : io::Send(fd, data, size, flags, limit);
}

inline ssize_t SendMsgHeld(int fd, const msghdr* message, int flags,
                           const io::Limit& limit) noexcept {
    Ring* ring = RingFor(flags == MSG_NOSIGNAL, limit);
    return ring ? SendMsgOnRing(*ring, fd, message, *limit)
                : io::SendMsg(fd, message, flags, limit);
}

/// Lets the sends that this worker's fibers have begun go first. Call it before a shutdown.
inline void FlushHeldSends() noexcept {
    if (Ring* ring = RingOfFiber()) ring->flushSends();
}

}  // namespace sylar::detail
