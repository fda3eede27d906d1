#pragma once

#include <concepts>

#include "sylar/base/wait_queue.h"

namespace sylar {

/// A condition variable whose waiters park, for fibers on any worker and plain threads alike. It
/// works with any lock that may be held across a wait, such as `std::unique_lock<FiberMutex>`.
/// There are no spurious wake-ups, and a waiter that fails never uses up a notification. It may be
/// destroyed as soon as all its waiters have been notified.
class FiberConditionVariable {
public:
    constexpr FiberConditionVariable() noexcept = default;
    ~FiberConditionVariable() { m_waiters.awaitLeavers(m_lock); }

    /// Releases `lock` and parks until notified, or fails with `timed_out` or `cancelled`. It
    /// holds `lock` again on return either way.
    template <class Lock>
    [[nodiscard]] Result<> wait(Lock& lock, Deadline deadline = Deadline::Never()) noexcept {
        Parker& parker = Parker::Current();
        detail::Waiter waiter;
        {
            const Spinlock::Lock guard(m_lock);
            m_waiters.enqueue(waiter, parker.prepare("condition variable"));
        }
        lock.unlock();
        const Result<> result = parker.park(deadline);
        if (!result) m_waiters.leave(waiter, m_lock);
        lock.lock();
        return result;
    }

    /// Waits until `ready()`, which is called under `lock`. It fails only if that is still false.
    template <class Lock, std::predicate Predicate>
    [[nodiscard]] Result<> wait(Lock& lock, Predicate ready,
                                Deadline deadline = Deadline::Never()) {
        while (!ready()) {
            const Result<> result = wait(lock, deadline);
            if (!result) return ready() ? Result<>() : result;
        }
        return {};
    }

    /// Wakes the longest waiter. Never parks.
    void notify_one() noexcept {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        m_waiters.claimFirst(woken);
    }

    /// Wakes every waiter. Never parks.
    void notify_all() noexcept {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        m_waiters.claimAll(woken);
    }

private:
    Spinlock m_lock;
    detail::WaitQueue m_waiters;  // Guarded by m_lock.
};

}  // namespace sylar
