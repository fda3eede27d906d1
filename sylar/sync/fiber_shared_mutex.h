#pragma once

#include "sylar/base/wait_queue.h"

namespace sylar {

/// A read-write lock whose waiters park, for fibers on any worker and plain threads alike. It
/// meets the standard's SharedTimedLockable. Waiters are served in order of arrival, so neither
/// side starves; for the same reason a reader must not take it twice.
///
/// As with FiberMutex, the forms without a deadline cannot fail, and the others fail with
/// `timed_out` or `cancelled`. Unlocking what is not locked aborts.
class FiberSharedMutex {
public:
    constexpr FiberSharedMutex() noexcept = default;

    void lock() noexcept { acquire(Mode::exclusive, Deadline::Never(), Interruptible::no); }
    [[nodiscard]] Result<> lock(Deadline deadline) noexcept {
        return acquire(Mode::exclusive, deadline, Interruptible::yes);
    }
    [[nodiscard]] bool try_lock() noexcept { return try_lock_for(Deadline::Immediate()); }
    [[nodiscard]] bool try_lock_for(Deadline span) noexcept { return bool(lock(span)); }
    template <class C, class D>
    [[nodiscard]] bool try_lock_until(std::chrono::time_point<C, D> when) noexcept {
        return try_lock_for(when - C::now());
    }
    void unlock() noexcept;

    void lock_shared() noexcept { acquire(Mode::shared, Deadline::Never(), Interruptible::no); }
    [[nodiscard]] Result<> lock_shared(Deadline deadline) noexcept {
        return acquire(Mode::shared, deadline, Interruptible::yes);
    }
    [[nodiscard]] bool try_lock_shared() noexcept {
        return try_lock_shared_for(Deadline::Immediate());
    }
    [[nodiscard]] bool try_lock_shared_for(Deadline span) noexcept {
        return bool(lock_shared(span));
    }
    template <class C, class D>
    [[nodiscard]] bool try_lock_shared_until(std::chrono::time_point<C, D> when) noexcept {
        return try_lock_shared_for(when - C::now());
    }
    void unlock_shared() noexcept;

private:
    enum class Mode : bool { shared, exclusive };
    struct Request;

    Result<> acquire(Mode mode, Deadline deadline, Interruptible interruptible) noexcept;
    bool admits(Mode mode) const noexcept;
    void enter(Mode mode) noexcept;
    void admitWaiters(detail::WakeList& woken) noexcept;

    Spinlock m_lock;  // Guards the rest.
    bool m_hasWriter = false;
    uint32_t m_readers = 0;
    detail::WaitQueue m_waiters;
};

}  // namespace sylar
