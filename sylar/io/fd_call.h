// Internal. One blocking-style call on a descriptor: attempts that cannot block, and waits between.
#pragma once

#include "sylar/io/calls.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/reactor.h"

namespace sylar::detail {

/// Set by the hooks once any socket has been given SO_RCVLOWAT. Until then no read asks for it.
extern std::atomic<bool> g_lowWaterMarksAreUsed;

/// What `poll` reports for one descriptor now.
short PollOnce(int fd, short events) noexcept;

class FdCall {
public:
    /// `direction` is POLLIN or POLLOUT. The fiber may yield here, if it has spent its budget.
    FdCall(int fd, short direction, const io::Limit& limit) noexcept
        : m_context(FdContext::Of(fd)),
          m_token{fd, m_context.generation()},
          m_direction(direction),
          m_deadlineKnown(limit.has_value()),
          m_deadline(limit.value_or(Deadline::Never())),
          m_reactor(Reactor::OfFiber()) {
        Fiber::SpendBudget();
        if (direction == POLLOUT && m_reactor && m_reactor->ring()) m_reactor->ring()->flushSends();
    }

    int fd() const noexcept { return m_token.fd; }
    PollToken token() const noexcept { return m_token; }
    FdContext& context() const noexcept { return m_context; }
    bool isNonblocking() const noexcept { return m_context.mode(fd(), m_direction).nonblocking; }

    FdKind kind() noexcept {
        if (m_kind == FdKind::unknown) m_kind = m_context.kind(fd());
        return m_kind;
    }

    /// Repeats `attempt`, which gives libc's results and must not block, until it does not fail
    /// with EAGAIN. With `waitFirst` the first attempt is known to be useless.
    template <class Attempt>
    [[gnu::always_inline]] ssize_t run(Attempt attempt, bool waitFirst = false) noexcept {
        // A wait that failed before any attempt still leaves the call its one try.
        for (int failure = waitFirst ? wait() : 0;;) {
            const ssize_t result = once(attempt);
            if (SYLAR_LIKELY(result >= 0) || errno != EAGAIN) return result;
            if (failure == 0) failure = wait();
            if (failure == 0) continue;
            errno = failure;
            return -1;
        }
    }

    /// As `run`, where the descriptor may look ready while the attempt still fails.
    template <class Attempt>
    ssize_t runWithPauses(Attempt attempt) noexcept {
        for (;;) {
            const ssize_t result = once(attempt);
            if (result >= 0 || errno != EAGAIN) return result;
            if (const int failure = PollOnce(fd(), m_direction) ? pause() : wait()) {
                errno = failure;
                return -1;
            }
        }
    }

    /// Calls `attempt` with the hooks off, unless the descriptor has been closed since the call
    /// began. Success gives errno back the value that it had then.
    template <class Attempt>
    [[gnu::always_inline]] ssize_t once(Attempt& attempt) noexcept {
        const ThreadBlockingScope unhooked;
        const FdContext::Pin pin(m_context);
        if (SYLAR_UNLIKELY(m_context.generation() != m_token.generation)) {
            errno = EBADF;
            return -1;
        }
        const ssize_t result = attempt();
        if (result >= 0) errno = m_errno;
        return result;
    }

    /// Whether the last read on this worker emptied the socket and nothing has come since.
    bool isDrained() const noexcept { return m_reactor && m_context.isDrainedOn(m_reactor->id()); }

    /// Records the outcome of a read of `wanted` bytes that consumes what it returns.
    void noteRead(ssize_t result, size_t wanted) noexcept {
        if (m_reactor && result > 0 && static_cast<size_t>(result) < wanted) {
            m_context.noteShortRead(m_reactor->id());
        }
    }

    /// The result of a call that moved `count` bytes before it stopped, for whatever reason.
    ssize_t partial(size_t count) const noexcept {
        errno = m_errno;
        return static_cast<ssize_t>(count);
    }

    /// Waits for the descriptor, which was just found not ready. Returns 0 or the call's errno.
    int wait() noexcept;

    /// Waits a moment, for a condition that no poller reports. Returns 0 or the call's errno.
    int pause() noexcept;

    /// Whether the last wait ended because the connection was torn down with an error.
    bool wasReset() const noexcept { return (m_fired & POLLERR) && (m_fired & POLLHUP); }

private:
    int resolveDeadline() noexcept;
    int errnoFor(WaitError error) const noexcept;

    FdContext& m_context;
    const PollToken m_token;
    const int m_errno = errno;
    int m_timeoutErrno = ETIMEDOUT;
    const short m_direction;
    short m_fired = 0;
    FdKind m_kind = FdKind::unknown;
    uint8_t m_pauses = 0;
    bool m_deadlineKnown;
    Deadline m_deadline;
    Reactor* const m_reactor;
};

}  // namespace sylar::detail
