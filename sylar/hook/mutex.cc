// pthread mutexes. Where libc asks which thread owns one, these ask which fiber.
#include "sylar/hook/mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sylar/hook/gate.h"
#include "sylar/hook/lock_request.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// Reads glibc's mutex, whose layout and static initialisers are part of its ABI.
class MutexView {
public:
    explicit MutexView(pthread_mutex_t* mutex) noexcept
        : m_mutex(mutex),
          m_kind(std::atomic_ref(mutex->__data.__kind).load(std::memory_order_relaxed)) {}

    bool isRecursive() const noexcept { return (m_kind & kType) == PTHREAD_MUTEX_RECURSIVE; }
    bool checksErrors() const noexcept { return (m_kind & kType) == PTHREAD_MUTEX_ERRORCHECK; }
    bool knowsOwner() const noexcept { return isRecursive() || checksErrors(); }
    bool isBetweenProcesses() const noexcept { return m_kind & kProcessShared; }
    bool inheritsPriority() const noexcept { return m_kind & kInheriting; }

    /// While a robust mutex is being repaired, only its lock word names the owner.
    pid_t owner() const noexcept {
        if (m_kind & kRobust) return lockWord().load(std::memory_order_relaxed) & FUTEX_TID_MASK;
        return ownerField().load(std::memory_order_relaxed);
    }

    /// glibc's trylock reports that a robust mutex is beyond repair, but keeps it locked.
    [[gnu::noinline]] void releaseIfKept() const noexcept {
        if (inheritsPriority() || owner() != GetThreadId()) return;
        if (lockWord().exchange(0) & FUTEX_WAITERS) {
            SYLAR_LIBC(syscall)(SYS_futex, &m_mutex->__data.__lock, FUTEX_WAKE, INT_MAX);
        }
    }

    /// Whether libc would take the caller for the owner, who is another fiber on this thread.
    bool isNeighbours(const AddressState& state) const noexcept {
        return knowsOwner() && state.holds > 0 && state.holder != CallerAsHolder() &&
               owner() == GetThreadId() && !t_heldLocks.containsAlone(state.address);
    }

    /// For the holder, which may have moved to this thread with `switchTo`.
    void bringHere() const noexcept {
        if (knowsOwner() && !(m_kind & kProtocols) && owner() != 0) {
            ownerField().store(GetThreadId(), std::memory_order_relaxed);
        }
    }

private:
    static constexpr int kType = 3;
    static constexpr int kRobust = 16;
    static constexpr int kInheriting = 32;
    static constexpr int kWithCeiling = 64;
    static constexpr int kProtocols = kRobust | kInheriting | kWithCeiling;
    static constexpr int kProcessShared = 128;

    std::atomic_ref<int> ownerField() const noexcept {
        return std::atomic_ref(m_mutex->__data.__owner);
    }
    std::atomic_ref<int> lockWord() const noexcept {
        return std::atomic_ref(m_mutex->__data.__lock);
    }

    pthread_mutex_t* const m_mutex;
    const int m_kind;
};

/// libc's trylock, for a caller who stands in for its lock.
[[gnu::always_inline]] inline int TryInsteadOfLocking(pthread_mutex_t* mutex) noexcept {
    const int result = SYLAR_LIBC(pthread_mutex_trylock)(mutex);
    if (SYLAR_UNLIKELY(result == ENOTRECOVERABLE)) MutexView(mutex).releaseIfKept();
    return result;
}

class MutexRequest final : public LockRequest {
public:
    explicit MutexRequest(pthread_mutex_t* mutex) noexcept
        : LockRequest(mutex, {.what = "pthread mutex",
                              .betweenProcesses = MutexView(mutex).isBetweenProcesses()}),
          m_mutex(mutex) {}

    int tryLock(const AddressState& state) noexcept override {
        if (MutexView(m_mutex).isNeighbours(state)) return EBUSY;
        return TryInsteadOfLocking(m_mutex);
    }

    int lockUntil(ClockTime limit) noexcept override {
        if (!limit.time) return SYLAR_LIBC(pthread_mutex_lock)(m_mutex);
        // Before Linux 5.14 these can wait only by the wall clock.
        if (limit.clock != CLOCK_REALTIME && limit.isValid() &&
            MutexView(m_mutex).inheritsPriority()) {
            const timespec byWallClock = ClockTime::At(CLOCK_REALTIME, limit.deadline());
            return SYLAR_LIBC(pthread_mutex_timedlock)(m_mutex, &byWallClock);
        }
        return limit.clock == CLOCK_REALTIME
                   ? SYLAR_LIBC(pthread_mutex_timedlock)(m_mutex, limit.time)
                   : SYLAR_LIBC(pthread_mutex_clocklock)(m_mutex, limit.clock, limit.time);
    }

private:
    pthread_mutex_t* const m_mutex;
};

[[gnu::noinline]] int TryContendedMutex(pthread_mutex_t* mutex) noexcept {
    bool published = false;
    int result = 0;
    {
        Site site(mutex);
        published = site->holds > 0;
        if (site->isHeldBy(CallerAsHolder())) MutexView(mutex).bringHere();
        result = MutexRequest(mutex).tryLock(*site);
    }
    // The holder may be a neighbour, which a loop of tries would otherwise never let run.
    if (result == EBUSY && published && MayPark()) Fiber::SpendBudget();
    return NoteLocked(result, mutex);
}

[[gnu::noinline]] int LockContendedMutex(pthread_mutex_t* mutex, ClockTime limit) noexcept {
    MutexRequest request(mutex);
    const MutexView view(mutex);
    const bool own = view.knowsOwner() && view.owner() != 0 && CallerHolds(mutex);
    if (own) view.bringHere();
    if (own) return NoteLocked(request.lockUntil(limit), mutex);
    if (limit.isValid()) return request.acquire(limit);
    // libc would say so only if it had to wait, and it takes a neighbour's hold for the caller's.
    const int result = TryContendedMutex(mutex);
    return result == EBUSY ? EINVAL : result;
}

[[gnu::always_inline]] inline int LockMutex(pthread_mutex_t* mutex, ClockTime limit) noexcept {
    if (SYLAR_LIKELY(!Site::MayBeInUse(mutex))) {
        const int result = TryInsteadOfLocking(mutex);
        if (SYLAR_LIKELY(result != EBUSY)) return NoteLocked(result, mutex);
    }
    return LockContendedMutex(mutex, limit);
}

template <class Unlock>
[[gnu::noinline]] int UnlockContendedMutex(pthread_mutex_t* mutex, Unlock unlock) noexcept {
    const MutexView view(mutex);
    Site site(mutex);
    if (site->isHeldBy(CallerAsHolder())) view.bringHere();
    if (view.isNeighbours(*site)) return EPERM;
    const int result = unlock();
    if (result == 0) NoteUnlocked(site, view.isRecursive());
    return result;
}

}  // namespace

bool detail::NoteMutexLeftToLibc(pthread_mutex_t* mutex) noexcept {
    const MutexView view(mutex);
    const auto mayUnlock = [&] {
        return view.knowsOwner() && view.owner() != GetThreadId() ? EPERM : 0;
    };
    return NoteUnlockedQuickly(mutex) || UnlockContendedMutex(mutex, mayUnlock) == 0;
}

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept { return LockMutex(mutex, {}); }

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* limit) noexcept {
    return LockMutex(mutex, {CLOCK_REALTIME, limit});
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                            const timespec* limit) noexcept {
    return ClockTime::IsForWaits(clock) ? LockMutex(mutex, {clock, limit}) : EINVAL;
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
    if (SYLAR_UNLIKELY(Site::MayBeInUse(mutex))) return TryContendedMutex(mutex);
    return NoteLocked(SYLAR_LIBC(pthread_mutex_trylock)(mutex), mutex);
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
    const auto unlock = [mutex] { return SYLAR_LIBC(pthread_mutex_unlock)(mutex); };
    return SYLAR_LIKELY(NoteUnlockedQuickly(mutex)) ? unlock()
                                                    : UnlockContendedMutex(mutex, unlock);
}

}  // extern "C"
