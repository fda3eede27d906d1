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

// An unread error queue shows as POLLERR, which only a lasting edge-triggered interest reports
// once.
bool FdCall::keepsReportingError() noexcept {
    return m_fired & POLLERR && !(m_fired & m_direction) &&
           !(m_reactor && m_context.isAtHomeOn(m_reactor->id()));
}

bool FdCall::isShutDown() noexcept {
    return m_direction == POLLIN && (m_fired & kPeerClosed || m_context.hasShownTrouble()) &&
           kind() != FdKind::tcp && PollOnce(fd(), kPeerClosed) & kPeerClosed;
}

SYLAR_HOT int FdCall::wait(WaiterRole role) noexcept {
    if (const int error = resolveDeadline()) return error;
    // What came just before the shutdown gets one more attempt.
    if (SYLAR_UNLIKELY(isShutDown())) return std::exchange(m_sawShutdown, true) ? ESHUTDOWN : 0;
    // An event beats a timeout, so one that keeps coming would put the timeout off for ever.
    if (SYLAR_UNLIKELY(m_fired)) {
        const Result<> may = Parker::Current().checkInterrupted(m_deadline);
        if (!may) return errnoFor(may.error());
    }
    if (SYLAR_UNLIKELY(keepsReportingError())) {
        m_fired = 0;
        return pause();
    }
    const short events = m_direction == POLLIN ? POLLIN | kPeerClosed : POLLOUT;
    if (SYLAR_UNLIKELY(!m_reactor)) {
        pollfd entry{fd(), events, 0};
        const int ready = PollAfterMiss({&entry, 1}, m_deadline);
        m_fired = entry.revents;
        return ready > 0 ? 0 : (ready == 0 ? m_timeoutErrno : errno);
    }

    Parker& parker = *t_fiber;
    FdWaiter waiter;
    waiter.reactor = m_reactor;
    waiter.events = events;
    waiter.role = role;
    waiter.waker = parker.prepare(m_direction == POLLIN ? "read" : "write");
    if (const int error = m_context.enlist(m_token, waiter)) {
        parker.park(Deadline::Immediate());
        return error == EPERM ? pause() : error;
    }
    const Result<> result = parker.park(m_deadline);
    if (SYLAR_LIKELY(result && waiter.fired)) {
        m_fired = waiter.fired;
        m_hasTurn = waiter.leftOthersBehind;
        return 0;
    }
    m_context.leave(fd(), waiter);
    return waiter.error ? waiter.error : errnoFor(result.error());
}

void FdCall::passTurn() noexcept {
    m_hasTurn = false;
    m_context.passTurn(fd(), *m_reactor, m_direction);
}

int FdCall::pause() noexcept {
    constexpr auto kFirstPause = std::chrono::microseconds(250);
    constexpr uint8_t kMostDoublings = 6;
    if (const int error = resolveDeadline()) return error;
    if (m_deadline.expired()) return m_timeoutErrno;
    const Deadline end = std::min<Deadline>(m_deadline, kFirstPause * (1 << m_pauses));
    if (m_pauses < kMostDoublings) ++m_pauses;
    FdWaiter waiter;
    waiter.events = m_direction;
    const int failure = ParkOnDescriptor(fd(), waiter, end);
    return failure == ETIMEDOUT && !(Parker::Current().scopeDeadline() < end) ? 0 : failure;
}

}  // namespace sylar::detail
