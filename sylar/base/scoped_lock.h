#pragma once

#include <type_traits>

namespace sylar {

/// Holds a lock for its scope. `lock` and `unlock` do nothing if they have been done already.
template <class Lockable, auto Acquire = nullptr>
class ScopedLock {
public:
    explicit ScopedLock(Lockable& lockable) : m_lockable(lockable) { lock(); }
    ScopedLock(const ScopedLock&) = delete;
    ScopedLock& operator=(const ScopedLock&) = delete;
    ~ScopedLock() { unlock(); }

    void lock() {
        if (m_held) return;
        if constexpr (std::is_null_pointer_v<decltype(Acquire)>) {
            m_lockable.lock();
        } else {
            (m_lockable.*Acquire)();
        }
        m_held = true;
    }

    void unlock() {
        if (m_held) m_lockable.unlock();
        m_held = false;
    }

    Lockable& lockable() const noexcept { return m_lockable; }

private:
    Lockable& m_lockable;
    bool m_held = false;
};

}  // namespace sylar
