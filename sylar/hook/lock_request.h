// Internal. Taking and releasing a lock of libc's so that fibers may hold it across waits. libc's
// object stays the only truth about who has it, so code that is not hooked still excludes and is
// excluded. held_locks.h says when a contender may park.
//
// While a lock has waiters, someone holds it or is trying for it, and whoever stops doing either
// wakes the next. A woken waiter competes with newcomers once; after that they queue behind it.
#pragma once

#include "sylar/hook/held_locks.h"
#include "sylar/hook/timeouts.h"
#include "sylar/hook/wait_table.h"

namespace sylar::detail {

/// Whether a lock call with this result has the lock.
constexpr bool IsAcquired(int result) noexcept { return result == 0 || result == EOWNERDEAD; }

/// Passes on the result of libc's lock call, and notes the hold if there is one.
inline int NoteLocked(int result, const void* lock, LockMode mode = LockMode::alone) noexcept {
    if (SYLAR_LIKELY(IsAcquired(result))) t_heldLocks.add(lock, mode);
    return result;
}

/// Whether the calling task itself holds `lock` alone.
bool CallerHolds(const void* lock) noexcept;

/// One attempt to take a lock that may be contended. Results are those of pthread calls.
class LockRequest {
public:
    /// Waits until `limit`. Neither cancellation nor a deadline scope ends it: nobody checks.
    int acquire(ClockTime limit) noexcept;

protected:
    struct Traits {
        const char* what;  // For fiber dumps.
        LockMode mode = LockMode::alone;
        bool betweenProcesses = false;  // Neither its holder nor its release can always be seen.
        bool yieldsToWriters = false;
    };

    LockRequest(const void* lock, const Traits& traits) noexcept : m_lock(lock), m_traits(traits) {}
    ~LockRequest() = default;

    /// Fails with EBUSY if someone else has it.
    virtual int tryLock(const AddressState& state) noexcept = 0;

    /// Blocks the thread.
    virtual int lockUntil(ClockTime limit) noexcept = 0;

private:
    int contend(ClockTime limit) noexcept;
    bool mustQueue(const AddressState& state, bool woken) const noexcept;

    const void* const m_lock;
    const Traits m_traits;
};

/// Forgets one hold of the site's lock, and wakes whoever is next.
void NoteUnlocked(Site& site, bool recursive = false) noexcept;

/// Whether a release of `lock` concerns nobody else, in which case it has now been noted.
inline bool NoteUnlockedQuickly(const void* lock) noexcept {
    return !Site::MayBeInUse(lock) &&
           (t_heldLocks.removeIfNewest(lock) || t_heldLocks.remove(lock));
}

}  // namespace sylar::detail
