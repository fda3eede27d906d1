// Locks that block the whole thread. Between fibers, prefer those of sylar/sync.h.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "sylar/base/spinlock.h"
#include "sylar/base/wait_queue.h"

namespace sylar {

/// A pthread mutex. With the hooks, a fiber may park while it holds one.
class Mutex {
public:
    using Lock = ScopedLock<Mutex>;

    Mutex() = default;
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;
    ~Mutex() { pthread_mutex_destroy(&m_mutex); }

    void lock() noexcept { pthread_mutex_lock(&m_mutex); }
    void unlock() noexcept { pthread_mutex_unlock(&m_mutex); }

private:
    pthread_mutex_t m_mutex = PTHREAD_MUTEX_INITIALIZER;
};

/// A pthread read-write lock. With the hooks, a fiber may park while it holds one.
class RWMutex {
public:
    RWMutex() = default;
    RWMutex(const RWMutex&) = delete;
    RWMutex& operator=(const RWMutex&) = delete;
    ~RWMutex() { pthread_rwlock_destroy(&m_lock); }

    void rdlock() noexcept { pthread_rwlock_rdlock(&m_lock); }
    void wrlock() noexcept { pthread_rwlock_wrlock(&m_lock); }
    void unlock() noexcept { pthread_rwlock_unlock(&m_lock); }

    using ReadLock = ScopedLock<RWMutex, &RWMutex::rdlock>;
    using WriteLock = ScopedLock<RWMutex, &RWMutex::wrlock>;

private:
    pthread_rwlock_t m_lock = PTHREAD_RWLOCK_INITIALIZER;
};

/// Stands in for a mutex where one thread is known to be alone.
class NullMutex {
public:
    using Lock = ScopedLock<NullMutex>;

    void lock() noexcept {}
    void unlock() noexcept {}
};

/// A counting semaphore whose `wait` blocks the thread, even on a fiber.
class Semaphore {
public:
    explicit Semaphore(uint32_t count = 0) noexcept : m_count(count) {}

    void wait() noexcept {
        const ThreadBlockingScope blocking;
        Spinlock::Lock lock(m_lock);
        if (m_count > 0) {
            --m_count;
            return;
        }
        detail::Waiter waiter;
        m_waiters.wait(waiter, lock, "semaphore", Deadline::Never(), Interruptible::no);
    }

    void notify() noexcept {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        if (!m_waiters.claimFirst(woken)) ++m_count;
    }

private:
    Spinlock m_lock;
    uint32_t m_count;             // Guarded by m_lock.
    detail::WaitQueue m_waiters;  // Guarded by m_lock.
};

}  // namespace sylar
