// accept and connect, for which the kernel has no flag that keeps a single call from blocking.
#include <fcntl.h>
#include <pthread.h>

#include "sylar/base/system_calls.h"
#include "sylar/io/fd_call.h"
#include "sylar/io/off_worker.h"
#include "sylar/io/socket_option.h"

namespace sylar::io {

using detail::FdCall;

namespace {

/// The right to call accept on a shared listener, where the call may block. One fiber at a time has
/// it, so that those who saw the same connection do not all get stuck.
class SharedAcceptTurn : public detail::ListNode<> {
public:
    explicit SharedAcceptTurn(detail::PollToken listener) noexcept : m_listener(listener) {}

    ~SharedAcceptTurn() {
        const Spinlock::Lock lock(s_lock);
        if (linked()) s_turns.remove(*this);
    }

    bool take() noexcept {
        const Spinlock::Lock lock(s_lock);
        for (const SharedAcceptTurn& other : s_turns) {
            if (other.m_listener.fd == m_listener.fd &&
                other.m_listener.generation == m_listener.generation) {
                return false;
            }
        }
        s_turns.pushBack(*this);
        return true;
    }

private:
    static inline Spinlock s_lock;
    static inline detail::List<SharedAcceptTurn> s_turns;  // Guarded by s_lock.
    static inline const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
        std::construct_at(&s_lock);
        std::construct_at(&s_turns);
    });

    const detail::PollToken m_listener;
};

/// For a blocking listener that others may accept from, which was ready a moment ago. Gives nothing
/// if it is not the caller's turn, or the connection has gone.
template <class Take>
std::optional<int> AcceptShared(FdCall& call, Take take) noexcept {
    SharedAcceptTurn turn(call.token());
    if (!turn.take()) return std::nullopt;
    // A wait for the pool gives others the time to take it, so the last look is made there.
    bool gone = false;
    const auto takeIfThere = [&] {
        gone = !detail::PollOnce(call.fd(), POLLIN);
        return gone ? 0 : take();
    };
    const ssize_t accepted = detail::OffWorker([&] { return call.blocking(takeIfThere); });
    return gone ? std::nullopt : std::optional<int>(accepted);
}

template <class Take>
int AcceptNext(FdCall& call, Take take) noexcept {
    for (;;) {
        bool shared = false;
        const ssize_t accepted = call.run([&] {
            if (call.isNonblocking()) return take();
            // A connection that poll has shown is still there only if nobody else can take it.
            const Spinlock::Lock turn(call.context().acceptTurn());
            const bool ready = detail::PollOnce(call.fd(), POLLIN);
            if (ready && call.context().isExclusive()) return take();
            if (!detail::SocketOption(call.fd(), SO_ACCEPTCONN)) return take();
            shared = ready;
            return ready ? 0 : detail::FailWith(EAGAIN);
        });
        if (call.metShutdown(accepted)) return detail::FailWith(EINVAL);
        if (!shared) return static_cast<int>(accepted);
        if (const std::optional<int> result = AcceptShared(call, take)) return *result;
        if (const int failure = call.pause()) return detail::FailWith(failure);
    }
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
    if (flags & ~(detail::kSocketCloseOnExec | detail::kSocketNonblocking)) {
        return detail::FailWith(EINVAL);
    }
    const int accepted =
        AcceptNext(call, [&] { return detail::AcceptSocket(fd, peer, size, flags); });
    if (accepted >= 0) detail::FdContext::Of(accepted).adopt(accepted, kind);
    return accepted;
}

int Connect(int fd, const sockaddr* peer, socklen_t size, const Limit& limit) noexcept {
    FdCall call(fd, POLLOUT, limit);
    // It never waits, and others may be using it, who must not find O_NONBLOCK.
    if (call.context().knownKind() == detail::FdKind::message_socket &&
        detail::SocketOption(fd, SO_TYPE) == SOCK_DGRAM) {
        return static_cast<int>(call.once([&] { return connect(fd, peer, size); }));
    }
    const int mode = static_cast<int>(call.once([&] { return fcntl(fd, F_GETFL); }));
    if (mode < 0) return -1;

    // Connecting again reports the outcome, and leaves the socket as a blocking connect would.
    while (call.runConnecting([&] { return ConnectWithoutWaiting(fd, mode, peer, size); }) < 0) {
        // A Unix listener's backlog is full, and nothing reports when it has room.
        if (errno != EAGAIN || peer->sa_family != AF_UNIX) return -1;
        if (const int failure = call.pause()) return detail::FailWith(failure);
    }
    return 0;
}

}  // namespace sylar::io
