// Internal. A line of waiters behind a Spinlock, from which every blocking primitive is built.
//
//   waiter                                     waker
//   Spinlock::Lock lock(m_lock);               WakeList woken;
//   if (ready) return {};                      Spinlock::Lock lock(m_lock);
//   Waiter waiter;                             if (Waiter* w = m_queue.claimFirst(woken))
//   return m_queue.wait(waiter, lock, ...);        hand something over to *w;
//
// The WakeList is declared before the lock, so waiters resume only once the lock is free. A
// resumed waiter does not take the lock again, and may destroy the primitive at once.
#pragma once

#include "sylar/base/parker.h"
#include "sylar/base/spinlock.h"

namespace sylar::detail {

/// Resumes, at the end of its scope, the waiters that were claimed into it.
class WakeList {
public:
    ~WakeList() {
        while (Parker* parker = m_claimed.pop()) parker->resume();
    }

    void add(const Waker& claimed) noexcept { m_claimed.push(claimed.parker()); }

private:
    Queue<Parker> m_claimed;
};

/// A place in a WaitQueue, on the waiter's stack. Derive from it to carry a request or a reply.
class Waiter : public ListNode<> {
private:
    friend class WaitQueue;

    // A waiter whose wait failed and a waker that finds it so race to unlink it. If the waker
    // wins, the waiter does not touch the queue again, for it may be gone.
    enum class Place : uint8_t { queued, leaving, removed };

    Waker m_waker;
    std::atomic<Place> m_place{Place::removed};
};

/// Calls need the owner's lock unless they say otherwise. All-zero bytes are an empty queue.
class WaitQueue {
public:
    /// Whether anyone is linked. That includes waiters who have failed and not yet left.
    bool empty() const noexcept { return m_waiters.empty(); }

    /// The first waiter that is not on its way out. Its wait may still fail before a claim.
    Waiter* front() const noexcept {
        for (Waiter& waiter : m_waiters) {
            if (waiter.m_place.load(std::memory_order_relaxed) == Waiter::Place::queued) {
                return &waiter;
            }
        }
        return nullptr;
    }

    /// Joins the queue, releases `lock` and parks. Returns with the lock released.
    Result<> wait(Waiter& waiter, Spinlock::Lock& lock, const char* what, Deadline deadline,
                  Interruptible interruptible = Interruptible::yes) noexcept {
        Parker& parker = Parker::Current(1);
        enqueue(waiter, parker.prepare(what, interruptible));
        lock.unlock();
        const Result<> result = parker.park(deadline);
        if (SYLAR_UNLIKELY(!result)) leave(waiter, lock.lockable());
        return result;
    }

    /// Links a waiter that will park by itself, as one that waits in several queues does.
    void enqueue(Waiter& waiter, const Waker& waker) noexcept {
        waiter.m_waker = waker;
        waiter.m_place.store(Waiter::Place::queued, std::memory_order_relaxed);
        m_waiters.pushBack(waiter);
    }

    /// Unlinks `waiter` unless a waker has. Called without `lock`, straight after the park.
    void leave(Waiter& waiter, Spinlock& lock) noexcept {
        auto place = Waiter::Place::queued;
        if (waiter.m_place.compare_exchange_strong(place, Waiter::Place::leaving)) {
            const Spinlock::Lock guard(lock);
            m_waiters.remove(waiter);
        }
    }

    /// Takes `waiter` out of the line and claims it. False if its wait had ended; after that
    /// it must not be touched.
    bool claim(Waiter& waiter, WakeList& woken) noexcept {
        if (!waiter.m_waker.claim()) {
            dismiss(waiter);
            return false;
        }
        m_waiters.remove(waiter);
        waiter.m_place.store(Waiter::Place::removed, std::memory_order_relaxed);
        woken.add(waiter.m_waker);
        return true;
    }

    /// Claims the first waiter that is still waiting. It stays valid until `woken` ends.
    Waiter* claimFirst(WakeList& woken) noexcept {
        while (Waiter* waiter = front()) {
            if (claim(*waiter, woken)) return waiter;
        }
        return nullptr;
    }

    void claimAll(WakeList& woken) noexcept {
        while (claimFirst(woken)) {
        }
    }

    /// Returns once the failed waiters that are unlinking themselves on other threads are out.
    /// For the destructor of a primitive that may be destroyed right after waking everyone.
    /// Called without `lock`.
    void awaitLeavers(Spinlock& lock) noexcept;

private:
    void dismiss(Waiter& waiter) noexcept;

    List<Waiter> m_waiters;
};

}  // namespace sylar::detail
