#include "sylar/hook/lock_request.h"

#include "sylar/base/errno_guard.h"
#include "sylar/hook/gate.h"

namespace sylar::detail {
namespace {

// GCC's ThreadSanitizer does not know the lock calls that take a clock.
constexpr clockid_t kSliceClock = SYLAR_TSAN ? CLOCK_REALTIME : CLOCK_MONOTONIC;
constexpr auto kLongestSlice = std::chrono::milliseconds(5);

void WakeNext(Site& site) noexcept {
    const auto wakeFirst = [&](AddressLine& line) {
        const AddressWaiter* woken = site.wakeFirst(line);
        if (woken && woken->overtaken) ++site->promises;
        return woken != nullptr;
    };
    const bool free = site->holds == 0;
    if (!free && site->holder != AddressState::kReaders) return;
    const AddressWaiter* reader = site->readers.front();
    if (reader && reader->yieldsToWriters && !site->writers.empty()) {
        if (!free || wakeFirst(site->writers)) return;
    }
    bool anyReader = false;
    while (wakeFirst(site->readers)) anyReader = true;
    if (free && !anyReader) wakeFirst(site->writers);
}

}  // namespace

bool CallerHolds(const void* lock) noexcept {
    return t_heldLocks.containsAlone(lock) ||
           (Site::MayBeInUse(lock) && Site(lock)->isHeldBy(CallerAsHolder()));
}

void NoteUnlocked(Site& site, bool recursive) noexcept {
    if (!t_heldLocks.remove(site->address) && site->holds > 0) --site->holds;
    // Whatever else was published of a lock that is now free belongs to an earlier life of it.
    if (!recursive && site->holder != AddressState::kReaders) site->holds = 0;
    WakeNext(site);
}

int LockRequest::acquire(ClockTime limit) noexcept {
    const ErrnoGuard keepErrno;
    const int result = contend(limit);
    if (!IsAcquired(result) && Site::MayBeInUse(m_lock)) {
        Site site(m_lock);
        WakeNext(site);
    }
    return NoteLocked(result, m_lock, m_traits.mode);
}

bool LockRequest::mustQueue(const AddressState& state, bool woken) const noexcept {
    const bool promisedAway = !woken && state.promises > 0;
    if (m_traits.mode == LockMode::alone) return promisedAway;
    return m_traits.yieldsToWriters && (promisedAway || !state.writers.empty());
}

int LockRequest::contend(ClockTime limit) noexcept {
    const bool parks = MayPark();
    const bool shared = m_traits.mode == LockMode::shared;
    AddressWaiter waiter;
    waiter.yieldsToWriters = m_traits.yieldsToWriters;
    bool woken = false;
    bool promised = false;
    // A thread has no use for looking again, except to publish the locks that it holds.
    for (const Backoff backoff(kLongestSlice); parks || !t_heldLocks.empty();) {
        bool published = false;
        {
            Site site(m_lock);
            if (std::exchange(promised, false)) --site->promises;
            const bool lastChance = limit.hasPassed();
            const bool queues = parks && !lastChance && mustQueue(*site, woken);
            if (const int result = queues ? EBUSY : tryLock(*site); result != EBUSY) return result;
            if (lastChance) return ETIMEDOUT;
            published = queues || site->holds > 0 || m_traits.betweenProcesses;
            if (published && parks) {
                waiter.overtaken = woken;
                site.enlist(waiter, shared ? &AddressState::readers : &AddressState::writers,
                            m_traits.what);
            }
        }
        if (!published) {
            const timespec end = ClockTime::At(kSliceClock, backoff.next(limit.deadline()));
            if (const int result = lockUntil({kSliceClock, &end}); result != ETIMEDOUT) {
                return result;
            }
        } else if (!parks) {
            t_heldLocks.publish();
        } else if (waiter.park(limit,
                               m_traits.betweenProcesses ? backoff.next() : Deadline::Never())) {
            woken = true;
            promised = waiter.overtaken;
        }
    }
    return lockUntil(limit);
}

}  // namespace sylar::detail
