#pragma once

#include <cstddef>

#include "sylar/base/wait_queue.h"

namespace sylar {

/// A counting semaphore whose waiters park and are served in order of arrival, for fibers on any
/// worker and plain threads alike. It may be destroyed as soon as all its waiters are notified.
class FiberSemaphore {
public:
    constexpr explicit FiberSemaphore(size_t permits = 0) noexcept : m_permits(permits) {}
    ~FiberSemaphore() { m_waiters.awaitLeavers(m_lock); }

    /// Takes a permit, parking while there is none. Fails with `timed_out` or `cancelled`, and
    /// has then taken nothing.
    Result<> wait(Deadline deadline = Deadline::Never()) noexcept {
        return take(deadline, Interruptible::yes);
    }

    /// Takes a permit if there is one. Never parks.
    [[nodiscard]] bool tryWait() noexcept { return bool(wait(Deadline::Immediate())); }

    /// Adds permits. Never parks.
    void notify(size_t permits = 1) noexcept;

    /// The permits that are free at this moment.
    size_t getConcurrency() const noexcept;

    /// Hold a permit with `std::lock_guard`. `lock` cannot fail, so it ignores cancellation and
    /// deadline scopes.
    void lock() noexcept { take(Deadline::Never(), Interruptible::no); }
    void unlock() noexcept { notify(); }

private:
    Result<> take(Deadline deadline, Interruptible interruptible) noexcept;

    mutable Spinlock m_lock;  // Guards the rest.
    size_t m_permits;
    detail::WaitQueue m_waiters;
};

}  // namespace sylar
