#include "sylar/io/fd_call.h"

namespace sylar::detail {

std::atomic<bool> g_lowWaterMarksAreUsed{false};

int FdCall::resolveDeadline() noexcept {
    if (!m_deadlineKnown) {
        const FdMode mode = m_context.mode(fd(), m_direction);
        m_deadlineKnown = true;
        m_timeoutErrno = EAGAIN;
        if (mode.nonblocking) {
            m_deadline = Deadline::Immediate();
        } else if (mode.timeout != Clock::duration::zero()) {
            m_deadline = mode.timeout;
        }
    }
    return m_deadline.isImmediate() ? m_timeoutErrno : 0;
}

int FdCall::errnoFor(WaitError error) const noexcept {
    const bool ownTimeout =
        error == WaitError::timed_out && !(Parker::Current().scopeDeadline() < m_deadline);
    return ownTimeout ? m_timeoutErrno : ToErrno(error);
}

int FdCall::wait() noexcept {
    if (const int error = resolveDeadline()) return error;
    if (SYLAR_UNLIKELY(!m_reactor)) {
        pollfd entry{fd(), m_direction, 0};
        const int ready = io::Poll({&entry, 1}, m_deadline);
        m_fired = entry.revents;
        return ready > 0 ? 0 : (ready == 0 ? m_timeoutErrno : errno);
    }

    Parker& parker = *t_fiber;
    FdWaiter waiter;
    waiter.reactor = m_reactor;
    waiter.events = m_direction;
    waiter.waker = parker.prepare(m_direction == POLLIN ? "read" : "write");
    if (const int error = m_context.enlist(m_token, waiter)) {
        parker.park(Deadline::Immediate());
        return error == EPERM ? pause() : error;
    }
    const Result<> result = parker.park(m_deadline);
    if (SYLAR_LIKELY(result && waiter.fired)) {
        m_fired = waiter.fired;
        return 0;
    }
    m_context.leave(fd(), waiter);
    return waiter.error ? waiter.error : errnoFor(result.error());
}

int FdCall::pause() noexcept {
    constexpr auto kFirstPause = std::chrono::microseconds(250);
    constexpr uint8_t kMostDoublings = 6;
    if (const int error = resolveDeadline()) return error;
    if (m_deadline.expired()) return m_timeoutErrno;
    const Result<> slept =
        SleepUntil(std::min<Deadline>(m_deadline, kFirstPause * (1 << m_pauses)));
    if (m_pauses < kMostDoublings) ++m_pauses;
    return slept ? 0 : ToErrno(slept.error());
}

short PollOnce(int fd, short events) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    pollfd entry{fd, events, 0};
    while (poll(&entry, 1, 0) < 0 && errno == EINTR) {
    }
    return entry.revents;
}

}  // namespace sylar::detail
