// pthread read-write locks.
#include <pthread.h>

#include "sylar/hook/gate.h"
#include "sylar/hook/lock_request.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

template <LockMode mode>
int TryRwLock(pthread_rwlock_t* lock) noexcept {
    return mode == LockMode::shared ? SYLAR_LIBC(pthread_rwlock_tryrdlock)(lock)
                                    : SYLAR_LIBC(pthread_rwlock_trywrlock)(lock);
}

/// The thread that libc takes for the writer, or 0. It tells a writer's unlock from a reader's so.
std::atomic_ref<int> WriterOf(pthread_rwlock_t* lock) noexcept {
    return std::atomic_ref(lock->__data.__cur_writer);
}

template <LockMode mode>
class RwLockRequest final : public LockRequest {
public:
    explicit RwLockRequest(pthread_rwlock_t* lock) noexcept
        : LockRequest(lock, {.what = "pthread rwlock",
                             .mode = mode,
                             .betweenProcesses = lock->__data.__shared != 0,
                             .yieldsToWriters = lock->__data.__flags ==
                                                PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP}),
          m_rwlock(lock) {}

    int tryLock(const AddressState& /*state*/) noexcept override {
        return TryRwLock<mode>(m_rwlock);
    }

    int lockUntil(ClockTime limit) noexcept override {
        constexpr bool kReads = mode == LockMode::shared;
        if (!limit.time) {
            return (kReads ? SYLAR_LIBC(pthread_rwlock_rdlock)
                           : SYLAR_LIBC(pthread_rwlock_wrlock))(m_rwlock);
        }
        if (limit.clock == CLOCK_REALTIME) {
            return (kReads ? SYLAR_LIBC(pthread_rwlock_timedrdlock)
                           : SYLAR_LIBC(pthread_rwlock_timedwrlock))(m_rwlock, limit.time);
        }
        return (kReads ? SYLAR_LIBC(pthread_rwlock_clockrdlock)
                       : SYLAR_LIBC(pthread_rwlock_clockwrlock))(m_rwlock, limit.clock, limit.time);
    }

private:
    pthread_rwlock_t* const m_rwlock;
};

template <LockMode mode>
[[gnu::noinline]] int LockContendedRwLock(pthread_rwlock_t* lock, ClockTime limit) noexcept {
    RwLockRequest<mode> request(lock);
    if (!limit.isValid()) return NoteLocked(request.lockUntil(limit), lock, mode);
    if (WriterOf(lock).load(std::memory_order_relaxed) != 0 && CallerHolds(lock)) return EDEADLK;
    return request.acquire(limit);
}

template <LockMode mode>
[[gnu::always_inline]] inline int LockRwLock(pthread_rwlock_t* lock, ClockTime limit) noexcept {
    if (SYLAR_LIKELY(!Site::MayBeInUse(lock) && limit.isValid())) {
        const int result = TryRwLock<mode>(lock);
        if (SYLAR_LIKELY(result != EBUSY)) return NoteLocked(result, lock, mode);
    }
    return LockContendedRwLock<mode>(lock, limit);
}

[[gnu::noinline]] int UnlockContendedRwLock(pthread_rwlock_t* lock) noexcept {
    Site site(lock);
    // The writer may have moved to this thread with `switchTo`.
    if (site->isHeldBy(CallerAsHolder()) && WriterOf(lock).load(std::memory_order_relaxed) != 0) {
        WriterOf(lock).store(GetThreadId(), std::memory_order_relaxed);
    }
    const int result = SYLAR_LIBC(pthread_rwlock_unlock)(lock);
    NoteUnlocked(site);
    return result;
}

}  // namespace

extern "C" {

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
    return LockRwLock<LockMode::shared>(lock, {});
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
    return LockRwLock<LockMode::alone>(lock, {});
}

int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
    return NoteLocked(TryRwLock<LockMode::shared>(lock), lock, LockMode::shared);
}

int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
    return NoteLocked(TryRwLock<LockMode::alone>(lock), lock);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* limit) noexcept {
    return LockRwLock<LockMode::shared>(lock, {CLOCK_REALTIME, limit});
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* limit) noexcept {
    return LockRwLock<LockMode::alone>(lock, {CLOCK_REALTIME, limit});
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock,
                               const timespec* limit) noexcept {
    return LockRwLock<LockMode::shared>(lock, {clock, limit});
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock,
                               const timespec* limit) noexcept {
    return LockRwLock<LockMode::alone>(lock, {clock, limit});
}

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
    if (SYLAR_UNLIKELY(!NoteUnlockedQuickly(lock))) return UnlockContendedRwLock(lock);
    return SYLAR_LIBC(pthread_rwlock_unlock)(lock);
}

}  // extern "C"
