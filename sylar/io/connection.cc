// accept and connect, for which the kernel has no flag that keeps a single call from blocking.
#include <fcntl.h>
#include <pthread.h>

#include "sylar/base/system_calls.h"
#include "sylar/io/fd_call.h"
#include "sylar/io/user_memory.h"
#include "sylar/scheduler/offload.h"

namespace sylar::io {

using detail::FdCall;

namespace {

bool IsListening(int fd) noexcept {
    int listening = 0;
    socklen_t size = sizeof listening;
    return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening;
}

/// The right to call accept on a shared listener, where the call may block. One fiber at a time has
/// it, so that those who saw the same connection do not all get stuck.
class SharedAcceptTurn : public detail::ListNode<> {
public:
    explicit SharedAcceptTurn(detail::PollToken listener) noexcept : m_listener(listener) {}

    ~SharedAcceptTurn() {
        if (!m_taken) return;
        const Spinlock::Lock lock(s_lock);
        s_turns.remove(*this);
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
        return m_taken = true;
    }

private:
    static inline Spinlock s_lock;
    static inline detail::List<SharedAcceptTurn> s_turns;  // Guarded by s_lock.
    static inline const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
        std::construct_at(&s_lock);
        std::construct_at(&s_turns);
    });

    const detail::PollToken m_listener;
    bool m_taken = false;
};

/// For a blocking listener that others may accept from, which was ready a moment ago. Gives nothing
/// if it is not the caller's turn, or the connection has gone.
template <class Take>
std::optional<int> AcceptShared(FdCall& call, Take take) noexcept {
    SharedAcceptTurn turn(call.token());
    if (!turn.take() || !detail::PollOnce(call.fd(), POLLIN)) return std::nullopt;
    const auto takeIfOpen = [&] {
        const ThreadBlockingScope unhooked;
        const bool open = call.context().generation() == call.token().generation;
        return open ? take() : detail::FailWith(EBADF);
    };
    try {
        return detail::Reactor::OfFiber() ? OffloadBorrowing(takeIfOpen) : takeIfOpen();
    } catch (const std::system_error&) {  // There is no thread to be had.
        return takeIfOpen();
    }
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
            if ((ready && call.context().isExclusive()) || !IsListening(call.fd())) return take();
            shared = ready;
            return ready ? 0 : detail::FailWith(EAGAIN);
        });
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
    if (flags & ~(detail::kSocketCloseOnExec | detail::kSocketNonblocking))
        return detail::FailWith(EINVAL);
    const int accepted =
        AcceptNext(call, [&] { return detail::AcceptSocket(fd, peer, size, flags); });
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
