// Blocking system calls that park the calling fiber instead of its thread. The hooks and `Socket`
// both rest on these.
//
// Each takes libc's arguments and gives libc's results, and one more argument:
//
//  - Without a deadline it waits as the descriptor says: not at all under O_NONBLOCK, and until
//    SO_RCVTIMEO or SO_SNDTIMEO otherwise, failing with EAGAIN.
//  - With a deadline it waits until then, whatever the descriptor says, and fails with ETIMEDOUT.
//    `Deadline::Immediate()` tries once.
//
// A wait also fails with ETIMEDOUT at the end of a deadline scope, with ECANCELED when the fiber
// is cancelled and with EBADF when the descriptor is closed meanwhile. A write returns the full
// count unless it fails part-way, and then the count so far. Success leaves errno alone.
//
// Any thread may call these. Outside an IOManager's fibers they block the thread, and only the
// deadline is sure to end the wait. None fails with EINTR.
//
// A terminal without O_NONBLOCK may block although it is ready. Such a transfer is made on the
// offload pool, and once it has begun nothing but the terminal ends it.
#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <optional>
#include <span>

#include "sylar/base/deadline.h"
#include "sylar/base/unique_fd.h"

namespace sylar::io {

/// A deadline, or nothing to wait as the descriptor says.
using Limit = std::optional<Deadline>;

/// Declares that `fd` has just been created and will be closed with `Close`, which lets waits on it
/// skip system calls. Returns `fd`, and passes a negative one through. Never parks.
int Adopt(int fd) noexcept;

/// As `close`. Those who wait on it fail with EBADF, and its events' callbacks run. Parks only
/// while a socket lingers (SO_LINGER with a time), and then whatever the cancellation or deadline.
int Close(int fd) noexcept;

/// The first half of `Close`, for a descriptor that other threads may still be about to use:
/// present and later waits on it fail with EBADF, but it stays open until `Close`. Never parks.
void Revoke(int fd) noexcept;

/// Owns a descriptor that fibers may wait on.
using UniqueFd = BasicUniqueFd<Close>;

/// As `read`, `readv`, `recv`, `recvfrom` and `recvmsg`.
ssize_t Read(int fd, void* buffer, size_t size, const Limit& limit = {}) noexcept;
ssize_t ReadV(int fd, const iovec* parts, int count, const Limit& limit = {}) noexcept;
ssize_t Recv(int fd, void* buffer, size_t size, int flags, const Limit& limit = {}) noexcept;
ssize_t RecvFrom(int fd, void* buffer, size_t size, int flags, sockaddr* from, socklen_t* fromSize,
                 const Limit& limit = {}) noexcept;
ssize_t RecvMsg(int fd, msghdr* message, int flags, const Limit& limit = {}) noexcept;

/// As `write`, `writev`, `send`, `sendto` and `sendmsg`.
ssize_t Write(int fd, const void* data, size_t size, const Limit& limit = {}) noexcept;
ssize_t WriteV(int fd, const iovec* parts, int count, const Limit& limit = {}) noexcept;
ssize_t Send(int fd, const void* data, size_t size, int flags, const Limit& limit = {}) noexcept;
ssize_t SendTo(int fd, const void* data, size_t size, int flags, const sockaddr* to,
               socklen_t toSize, const Limit& limit = {}) noexcept;
ssize_t SendMsg(int fd, const msghdr* message, int flags, const Limit& limit = {}) noexcept;

/// The kernel has no way to keep one such call from blocking, so it copies without a buffer only
/// if `out` has O_NONBLOCK. As in the kernel's, writing to a closed peer raises SIGPIPE.
ssize_t SendFile(int out, int in, off_t* offset, size_t size, const Limit& limit = {}) noexcept;

/// As `accept4`. The result is adopted. It is cheapest on a listener with O_NONBLOCK. If one
/// without is shared, and another process or a plain thread takes the connection at the last
/// moment, it stays parked as a thread's would: neither `limit`, a cancellation nor a close ends
/// it.
int Accept(int fd, sockaddr* peer, socklen_t* size, int flags, const Limit& limit = {}) noexcept;

/// As `connect`. After a wait that fails, the handshake goes on.
int Connect(int fd, const sockaddr* peer, socklen_t size, const Limit& limit = {}) noexcept;

/// As `poll`: returns 0 at `deadline`. A descriptor closed meanwhile is reported with POLLNVAL.
int Poll(std::span<pollfd> entries, Deadline deadline) noexcept;

/// Waits until `fd` is ready for `events` (POLLIN, POLLOUT and so on). Returns what `poll` would
/// report for it, or -1 with errno: ETIMEDOUT, ECANCELED or EBADF.
int Wait(int fd, short events, Deadline deadline = Deadline::Never()) noexcept;

/// Fails the present waits for `events` on `fd` with ECANCELED, and runs the callbacks that
/// `addEvent` has for them. Returns whether there were any. Never parks.
bool CancelWaits(int fd, short events = POLLIN | POLLOUT) noexcept;

}  // namespace sylar::io
