#include "sylar/sync/wait_group.h"

#include "sylar/base/assertion.h"

namespace sylar {

void WaitGroup::add(size_t count) noexcept {
    const Spinlock::Lock lock(m_lock);
    m_count += count;
}

void WaitGroup::done() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    SYLAR_ASSERT2(m_count > 0, "WaitGroup::done was called more often than add allows");
    if (--m_count == 0) m_waiters.claimAll(woken);
}

Result<> WaitGroup::wait(Deadline deadline) noexcept {
    Spinlock::Lock lock(m_lock);
    if (m_count == 0) return {};
    detail::Waiter waiter;
    return m_waiters.wait(waiter, lock, "wait group", deadline);
}

}  // namespace sylar
