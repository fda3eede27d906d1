#include "sylar/sync/fiber_mutex.h"

#include "sylar/base/assertion.h"

namespace sylar {
namespace {

struct MutexWaiter : detail::Waiter {
    bool overtaken = false;  // It was woken once in vain, and now gets the lock itself.
};

}  // namespace

// A holder on another thread usually lets go sooner than a park and a wake-up would take. Each
// look takes the cache line from it, so the looks are few and ever further apart.
bool FiberMutex::spinForLock() noexcept {
    constexpr int kLongestPause = 128;
    if (m_holderThread.load(std::memory_order_relaxed) == ThisThread()) return false;
    for (int pause = 16; pause <= kLongestPause; pause *= 2) {
        if (m_state.load(std::memory_order_relaxed) == State::contended) return false;
        for (int i = 0; i < pause; ++i) detail::CpuRelax();
        if (try_lock()) return true;
    }
    return false;
}

Result<> FiberMutex::lockContended(Deadline deadline, Interruptible interruptible) noexcept {
    if (!deadline.isImmediate() && spinForLock()) return {};
    for (MutexWaiter waiter;; waiter.overtaken = true) {
        Spinlock::Lock lock(m_lock);
        if (m_state.exchange(State::contended, std::memory_order_acquire) == State::free) {
            if (m_waiters.empty()) m_state.store(State::held, std::memory_order_relaxed);
            noteHolder();
            return {};
        }
        const Result<> result = m_waiters.wait(waiter, lock, "mutex", deadline, interruptible);
        if (!result) return result;
        if (!waiter.overtaken) continue;
        noteHolder();
        return {};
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
