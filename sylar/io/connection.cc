// accept and connect, for which the kernel has no flag that keeps a single call from blocking.
#include <fcntl.h>

#include "sylar/io/fd_call.h"

namespace sylar::io {

using detail::FdCall;

namespace {

bool IsListening(int fd) noexcept {
    int listening = 0;
    socklen_t size = sizeof listening;
    return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening;
}

// O_NONBLOCK lasts for the one call, in which no other user of an unconnected socket could wait.
int ConnectWithoutWaiting(int fd, int mode, const sockaddr* peer, socklen_t size) noexcept {
    if (mode & O_NONBLOCK) return connect(fd, peer, size);
    fcntl(fd, F_SETFL, mode | O_NONBLOCK);
    const int result = connect(fd, peer, size);
    const ErrnoGuard keepErrno;
    fcntl(fd, F_SETFL, mode);
    return result;
}

}  // namespace

int Accept(int fd, sockaddr* peer, socklen_t* size, int flags, const Limit& limit) noexcept {
    FdCall call(fd, POLLIN, limit);
    const detail::FdKind kind = call.kind();
    const int accepted = static_cast<int>(call.run([&] {
        if (call.isNonblocking()) return accept4(fd, peer, size, flags);
        const Spinlock::Lock turn(call.context().acceptTurn());
        if (detail::PollOnce(fd, POLLIN) || !IsListening(fd)) return accept4(fd, peer, size, flags);
        errno = EAGAIN;
        return -1;
    }));
    if (accepted >= 0) detail::FdContext::Of(accepted).adopt(accepted, kind);
    return accepted;
}

int Connect(int fd, const sockaddr* peer, socklen_t size, const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    auto getMode = [&] { return fcntl(fd, F_GETFL); };
    const int mode = static_cast<int>(call.once(getMode));
    if (mode < 0) return -1;

    // Connecting again reports the outcome, and leaves the socket as a blocking connect would.
    auto attempt = [&] { return ConnectWithoutWaiting(fd, mode, peer, size); };
    for (int pending = 0; call.once(attempt) < 0;) {
        const int error = errno;
        // A Unix listener's backlog is full, and nothing reports when it has room.
        const bool crowded = error == EAGAIN && peer->sa_family == AF_UNIX;
        if (!crowded && error != EINPROGRESS && error != EALREADY) return -1;
        if (pending == 0) pending = error;
        if (const int failure = crowded ? call.pause() : call.wait()) {
            errno = failure == EAGAIN ? pending : failure;
            return -1;
        }
    }
    return 0;
}

}  // namespace sylar::io
