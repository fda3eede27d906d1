#include "sylar/sync/fiber_semaphore.h"

namespace sylar {

Result<> FiberSemaphore::take(Deadline deadline, Interruptible interruptible) noexcept {
    Spinlock::Lock lock(m_lock);
    if (m_permits > 0) {
        --m_permits;
        return {};
    }
    if (deadline.isImmediate()) return WaitError::timed_out;
    detail::Waiter waiter;
    return m_waiters.wait(waiter, lock, "semaphore", deadline, interruptible);
}

void FiberSemaphore::notify(size_t permits) noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    while (permits > 0 && m_waiters.claimFirst(woken)) --permits;
    m_permits += permits;
}

size_t FiberSemaphore::getConcurrency() const noexcept {
    const Spinlock::Lock lock(m_lock);
    return m_permits;
}

}  // namespace sylar
