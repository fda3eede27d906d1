// Internal. One blocking-style call on a descriptor: attempts that cannot block, and waits between.
// Any fiber or thread may make one, on its stack. calls.h says how its waits fail.
#pragma once

#include "sylar/io/calls.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/io/reactor.h"
#include "sylar/io/readiness.h"

namespace sylar::detail {

/// Set by the hooks once any socket has been given SO_RCVLOWAT. Until then no read asks for it.
extern std::atomic<bool> g_lowWaterMarksAreUsed;

/// Parks the caller, with `waiter.waker` as the way to wake it, until then, `deadline`, its
/// cancellation, or a close or cancel of `fd`. Returns 0 if it was woken, or else the errno.
[[gnu::always_inline]] inline int ParkOnDescriptor(int fd, FdWaiter& waiter,
                                                   Deadline deadline) noexcept {
    Parker& parker = Parker::Current();
    FdContext& context = FdContext::Of(fd);
    waiter.waker = parker.prepare(waiter.events == POLLIN ? "read" : "write");
    waiter.error = 0;
    const int refusal = context.watch(waiter);
    const Result<> result = parker.park(refusal ? Deadline::Immediate() : deadline);
    context.leave(fd, waiter);
    if (refusal || waiter.error) return refusal ? refusal : waiter.error;
    return result ? 0 : ToErrno(result.error());
}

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
    short direction() const noexcept { return m_direction; }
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
        for (int failure = waitFirst ? wait(WaiterRole::turn_taker) : 0;;) {
            const ssize_t result = once(attempt);
            if (SYLAR_LIKELY(result >= 0) || errno != EAGAIN) {
                if (SYLAR_UNLIKELY(m_hasTurn)) passTurn();
                return result;
            }
            if (failure == 0) failure = wait(WaiterRole::turn_taker);
            if (failure != 0) return FailWith(failure);
        }
    }

    /// As `run`, where the descriptor may look ready while the attempt still fails.
    template <class Attempt>
    ssize_t runWithPauses(Attempt attempt) noexcept {
        for (;;) {
            const ssize_t result = once(attempt);
            if (result >= 0 || errno != EAGAIN) return result;
            if (const int failure = PollOnce(fd(), m_direction) ? pause() : wait()) {
                return FailWith(failure);
            }
        }
    }

    /// Repeats `attempt`, which connects and must not block, while the handshake goes on. Where the
    /// descriptor's mode ends the wait, it fails as the first attempt did.
    template <class Attempt>
    ssize_t runConnecting(Attempt attempt) noexcept {
        for (int pending = 0;;) {
            const ssize_t result = once(attempt);
            if (result >= 0 || (errno != EINPROGRESS && errno != EALREADY)) return result;
            if (pending == 0) pending = errno;
            if (const int failure = wait()) return FailWith(failure == EAGAIN ? pending : failure);
        }
    }

    /// Goes on with a write of which `sent` bytes have gone, until all have or a wait fails.
    /// `attempt` is given the buffers that are left. Returns the count.
    template <class Attempt>
    ssize_t writeRest(std::span<const iovec> parts, size_t sent, Attempt attempt) noexcept {
        IovecCursor cursor(parts);
        for (cursor.advance(sent); !cursor.atEnd();) {
            // TCP counts SO_SNDTIMEO for the whole call, and a Unix socket for each piece.
            if (kind() == FdKind::stream_socket && m_timeoutErrno == EAGAIN)
                m_deadlineKnown = false;
            // Another attempt after a reset would consume the error, which belongs to the next
            // call.
            const ssize_t more = run([&] { return wasReset() ? 0 : attempt(cursor.next()); });
            if (more <= 0) break;
            sent += more;
            cursor.advance(more);
        }
        return partial(sent);
    }

    /// As `blocking`, for an attempt that cannot block: a close on another thread waits for it.
    template <class Attempt>
    [[gnu::always_inline]] ssize_t once(const Attempt& attempt) noexcept {
        const FdContext::Pin pin(m_context);
        return blocking(attempt);
    }

    /// Makes a system call with the hooks off, unless the descriptor has been closed since this
    /// call began, and again after EINTR. Success gives errno back the value that it had then.
    template <class Call>
    [[gnu::always_inline]] ssize_t blocking(const Call& call) noexcept {
        const ThreadBlockingScope unhooked;
        while (SYLAR_LIKELY(m_context.generation() == m_token.generation)) {
            const ssize_t result = call();
            if (SYLAR_LIKELY(result >= 0)) return partial(result);
            if (errno != EINTR) return result;
        }
        return FailWith(EBADF);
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
    int wait(WaiterRole role = WaiterRole::watcher) noexcept;

    /// Waits a moment, for a condition that no poller reports. Returns 0 or the call's errno.
    int pause() noexcept;

    /// Whether the last wait ended because the connection was torn down with an error.
    bool wasReset() const noexcept { return (m_fired & POLLERR) && (m_fired & POLLHUP); }

    /// Whether `result` is the failure of a wait on a datagram socket or a Unix listener that is
    /// shut down for reading. The kernel tells that only to a call that would block, so the caller
    /// must give the answer: no bytes, or EINVAL from `accept`.
    bool metShutdown(ssize_t result) const noexcept {
        return SYLAR_UNLIKELY(result < 0) && m_sawShutdown && errno == ESHUTDOWN;
    }

private:
    int resolveDeadline() noexcept;
    int errnoFor(WaitError error) const noexcept;
    bool keepsReportingError() noexcept;
    bool isShutDown() noexcept;
    void passTurn() noexcept;

    FdContext& m_context;
    const PollToken m_token;
    const int m_errno = errno;
    int m_timeoutErrno = ETIMEDOUT;
    const short m_direction;
    short m_fired = 0;
    FdKind m_kind = FdKind::unknown;
    uint8_t m_pauses = 0;
    bool m_hasTurn = false;  // Others wait for the same, and the last event woke only this call.
    bool m_sawShutdown = false;
    bool m_deadlineKnown;
    Deadline m_deadline;
    Reactor* const m_reactor;
};

}  // namespace sylar::detail
