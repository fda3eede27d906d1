#pragma once

#include <atomic>

#include "sylar/base/identity.h"
#include "sylar/base/scoped_lock.h"

namespace sylar {

/// A thread lock for a few instructions. Its holder never switches fibers: a wait under it
/// blocks the thread. All-zero bytes are an unlocked lock.
class Spinlock {
public:
    using Lock = ScopedLock<Spinlock>;

    void lock() noexcept {
        detail::AddThreadBlocking(1);
        if (SYLAR_UNLIKELY(m_held.exchange(true, std::memory_order_acquire))) lockContended();
    }

    [[nodiscard]] bool try_lock() noexcept {
        detail::AddThreadBlocking(1);
        if (!m_held.exchange(true, std::memory_order_acquire)) return true;
        detail::AddThreadBlocking(-1);
        return false;
    }

    void unlock() noexcept {
        m_held.store(false, std::memory_order_release);
        detail::AddThreadBlocking(-1);
    }

private:
    void lockContended() noexcept;

    std::atomic<bool> m_held{false};
};

using CASLock = Spinlock;

}  // namespace sylar
