#include "sylar/sync/fiber_mutex.h"

#include "sylar/base/assertion.h"

namespace sylar {
namespace {

struct MutexWaiter : detail::Waiter {
    bool overtaken = false;  // It was woken once in vain, and now gets the lock itself.
};

}  // namespace

Result<> FiberMutex::lockContended(Deadline deadline, Interruptible interruptible) noexcept {
    for (MutexWaiter waiter;; waiter.overtaken = true) {
        Spinlock::Lock lock(m_lock);
        if (m_state.exchange(State::contended, std::memory_order_acquire) == State::free) {
            if (m_waiters.empty()) m_state.store(State::held, std::memory_order_relaxed);
            return {};
        }
        const Result<> result = m_waiters.wait(waiter, lock, "mutex", deadline, interruptible);
        if (!result || waiter.overtaken) return result;
    }
}

void FiberMutex::unlockContended() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    SYLAR_ASSERT2(m_state.load(std::memory_order_relaxed) != State::free,
                  "unlock of a FiberMutex that is not locked");
    const auto* waiter = static_cast<MutexWaiter*>(m_waiters.claimFirst(woken));
    if (!waiter || !waiter->overtaken) m_state.store(State::free, std::memory_order_release);
}

}  // namespace sylar
