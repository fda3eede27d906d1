#include "sylar/base/wait_queue.h"

#include <sched.h>

namespace sylar::detail {

void WaitQueue::dismiss(Waiter& waiter) noexcept {
    // Unlink first: once it reads `removed`, the waiter is free to return and end its frame.
    m_waiters.remove(waiter);
    auto place = Waiter::Place::queued;
    if (!waiter.m_place.compare_exchange_strong(place, Waiter::Place::removed)) {
        m_waiters.pushBack(waiter);  // It is coming for the lock, and `awaitLeavers` must see it.
    }
}

void WaitQueue::awaitLeavers(Spinlock& lock) noexcept {
    for (;; sched_yield()) {
        const Spinlock::Lock guard(lock);
        if (empty() || front()) return;
    }
}

}  // namespace sylar::detail
