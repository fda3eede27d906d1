#pragma once

#include "sylar/base/wait_queue.h"

namespace sylar {

/// A mutex whose waiters park. Fibers on any worker and plain threads may share it, and a holder
/// may wait for other things. It is not recursive. It meets the standard's TimedLockable.
///
/// A running fiber may take it ahead of a waiter that has been woken, but only once: that waiter
/// is handed the lock at its next turn, so nobody starves.
class FiberMutex {
public:
    using Lock = ScopedLock<FiberMutex>;

    constexpr FiberMutex() noexcept = default;
    ~FiberMutex() { m_waiters.awaitLeavers(m_lock); }

    /// Parks until it has the lock. It cannot fail, so it ignores cancellation and deadline scopes.
    void lock() noexcept {
        if (SYLAR_UNLIKELY(!try_lock())) lockContended(Deadline::Never(), Interruptible::no);
    }

    /// Parks until it has the lock, or fails with `timed_out` or `cancelled`.
    [[nodiscard]] Result<> lock(Deadline deadline) noexcept {
        return try_lock() ? Result<>() : lockContended(deadline, Interruptible::yes);
    }

    [[nodiscard]] bool try_lock() noexcept {
        if (!change(State::free, State::held)) return false;
        noteHolder();
        return true;
    }
    [[nodiscard]] bool try_lock_for(Deadline span) noexcept { return bool(lock(span)); }

    template <class C, class D>
    [[nodiscard]] bool try_lock_until(std::chrono::time_point<C, D> when) noexcept {
        return try_lock_for(when - C::now());
    }

    /// Never parks. Aborts if the mutex is not locked.
    void unlock() noexcept {
        if (SYLAR_UNLIKELY(!change(State::held, State::free))) unlockContended();
    }

private:
    // `contended` is held, with the duty to look at the queue on unlocking. While a woken waiter is
    // on its way that duty is the waiter's, and the state may be `free` or `held`.
    enum class State : uint8_t { free, held, contended };

    bool change(State from, State to) noexcept {
        return m_state.compare_exchange_strong(from, to, std::memory_order_acq_rel,
                                               std::memory_order_relaxed);
    }

    static const void* ThisThread() noexcept { return &detail::t_fiber; }
    void noteHolder() noexcept { m_holderThread.store(ThisThread(), std::memory_order_relaxed); }

    bool spinForLock() noexcept;
    Result<> lockContended(Deadline deadline, Interruptible interruptible) noexcept;
    void unlockContended() noexcept;

    std::atomic<State> m_state{State::free};
    Spinlock m_lock;
    std::atomic<const void*> m_holderThread{nullptr};  // Only a hint for spinning.
    detail::WaitQueue m_waiters;                       // Guarded by m_lock.
};

}  // namespace sylar
