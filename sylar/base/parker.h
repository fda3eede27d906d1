// The one way to wait. Every fiber and every plain thread has a Parker, and all waits (I/O,
// sleeps, locks, channels, joins) follow this protocol:
//
//   waiter                              waker
//   waker = parker.prepare()
//   publish the waker, under a lock     take it, under the same lock
//   result = parker.park(deadline)      if (waker.claim()) { hand over; unlock; waker.resume(); }
//   on failure: unpublish the waker
//
// One atomic word holds the wait's epoch and state. A claim, a timeout and a cancellation all
// compete for it, and only the first succeeds; a waker from an earlier wait cannot. So a waiter
// that is handed something always learns of it, and one that failed was handed nothing. A claimed
// waiter does not run until it is resumed, so its stack is safe to write in between.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "sylar/base/deadline.h"
#include "sylar/base/identity.h"
#include "sylar/base/intrusive_list.h"
#include "sylar/base/result.h"

namespace sylar {

namespace detail {
class Worker;
struct DebuggerLayout;
}  // namespace detail

/// Whether cancellation and an enclosing deadline scope end a wait. `no` is for waits that have
/// no way to report a failure, or whose memory someone else still uses.
enum class Interruptible : bool { no, yes };

/// The right to end one particular wait. Valid while the waiter keeps it published.
class Waker {
public:
    constexpr Waker() noexcept = default;

    /// Tries to become the one who ends the wait. After a success, `resume` must follow.
    [[nodiscard]] bool claim() const noexcept;

    /// Lets the claimed waiter run. Nothing that it owns may be touched afterwards.
    void resume() const noexcept;

    /// Claims and resumes. Returns false if the wait had ended already.
    bool wake() const noexcept {
        const bool claimed = claim();
        if (claimed) resume();
        return claimed;
    }

    Parker& parker() const noexcept { return *m_parker; }

private:
    friend class Parker;
    Waker(Parker* parker, uint64_t waiting) noexcept : m_parker(parker), m_waiting(waiting) {}

    Parker* m_parker = nullptr;
    uint64_t m_waiting = 0;
};

/// Something that lives as long as a fiber's current task, or a plain thread.
class TaskAttachment {
public:
    virtual ~TaskAttachment() = default;
};

class Parker : public detail::QueueNode {
public:
    /// The calling fiber's parker, or the thread's where there is no fiber that can park.
    /// `spinlocksHeld` counts the locks that the caller will release before it parks.
    static Parker& Current(uint32_t spinlocksHeld = 0) noexcept {
        Parker* fiber = detail::RunningFiber();
        const bool parks = fiber && fiber->m_canPark && detail::ThreadBlocking() == spinlocksHeld;
        return SYLAR_LIKELY(parks) ? *fiber : OfThread();
    }

    /// The owner of the caller's cancellation, deadline scope and locals: its fiber or thread.
    static Parker& OfTask() noexcept {
        Parker* fiber = detail::RunningFiber();
        return fiber ? *fiber : OfThread();
    }

    /// Starts a wait. The owner must call `park` next, and must not wait for anything in between.
    /// `what` is a string literal that names the wait in fiber dumps.
    Waker prepare(const char* what, Interruptible interruptible = Interruptible::yes) noexcept {
        m_waitsFor.store(what, std::memory_order_relaxed);
        const uint64_t start =
            kEpochStep + kWaiting + (interruptible == Interruptible::yes ? kInterruptible : 0);
        return {this, (m_state.fetch_add(start, std::memory_order_acq_rel) + start) & ~kCancelled};
    }

    /// Waits until claimed and resumed. Fails with `timed_out` or `cancelled`. Keeps errno.
    /// With `Deadline::Immediate()` it withdraws the wait, and succeeds if it was claimed first.
    Result<> park(Deadline deadline = Deadline::Never()) noexcept;

    /// Fails the current wait, if it is interruptible, and all later ones. Any thread may call it.
    void cancel() noexcept;
    bool cancelled() const noexcept { return Cancels(m_state.load(std::memory_order_acquire)); }

    /// Holds a cancellation back, or lets it act again, and returns the earlier setting. Only the
    /// owner may call it, between waits.
    bool setShielded(bool shielded) noexcept;

    /// Fails as an interruptible wait until `deadline` would at this moment. For the owner only.
    Result<> checkInterrupted(Deadline deadline = Deadline::Never()) const noexcept;

    /// The bound on every interruptible wait. Only the owner may use these.
    Deadline scopeDeadline() const noexcept { return m_scopeDeadline; }
    void setScopeDeadline(Deadline deadline) noexcept { m_scopeDeadline = deadline; }

    /// The slot for fiber-local storage. It is deleted by the owner, when its task or thread ends.
    TaskAttachment*& locals() noexcept { return m_locals; }

    /// Deletes the locals now, for an owner that is about to announce its end.
    void destroyLocals() noexcept {
        // A local's destructor may create another.
        while (m_locals) delete std::exchange(m_locals, nullptr);
    }

    uint64_t fiberId() const noexcept { return m_fiberId; }

    /// What the owner waits for, or null while it is not waiting.
    const char* waitsFor() const noexcept {
        const bool waiting = m_state.load(std::memory_order_acquire) & kWaiting;
        return waiting ? m_waitsFor.load(std::memory_order_relaxed) : nullptr;
    }

    /// Lets a claimed owner run. Any thread may call it.
    virtual void resume() noexcept = 0;

    /// Claims the current wait for its deadline. Only the owner's thread may call it.
    [[nodiscard]] bool claimForTimeout() noexcept { return fail(WaitError::timed_out, kWaiting); }

protected:
    constexpr Parker() noexcept = default;
    ~Parker() = default;

    /// Blocks until `resume`. At `deadline` it calls `claimForTimeout`, and returns on success.
    virtual void suspend(Deadline deadline) noexcept = 0;

    /// Called when a cancelled wait fails without blocking, so that a loop of them cannot starve
    /// others.
    virtual void failedAtOnce() noexcept {}

    /// Destroys the locals, and forgets the cancellation and deadline of a task that has ended.
    void endTask() noexcept {
        if (SYLAR_UNLIKELY(m_locals || cancelled())) clearTaskState();
        m_scopeDeadline = Deadline::Never();
    }

    bool waitsInterruptibly() const noexcept {
        return m_state.load(std::memory_order_relaxed) & kInterruptible;
    }

    // A fiber's. It is here so that a waker on another thread fetches only one cache line.
    std::atomic<detail::Worker*> m_worker{nullptr};
    bool m_canPark = false;

private:
    friend class Waker;
    friend struct detail::DebuggerLayout;

    static constexpr uint64_t kWaiting = 1;
    static constexpr uint64_t kInterruptible = 2;
    static constexpr uint64_t kCancelled = 4;  // Sticky: it outlives the wait.
    static constexpr uint64_t kShielded = 8;   // Never changes during a wait.
    static constexpr uint64_t kEpochStep = 16;

    static constexpr bool Cancels(uint64_t state) noexcept {
        return (state & (kCancelled | kShielded)) == kCancelled;
    }

    static Parker& OfThread() noexcept;
    bool fail(WaitError error, uint64_t required, uint64_t forbidden = 0) noexcept;
    void clearTaskState() noexcept;

    Result<> m_outcome;  // Written by whoever claims the wait.
    std::atomic<uint64_t> m_state{0};
    Deadline m_scopeDeadline = Deadline::Never();
    std::atomic<const char*> m_waitsFor{nullptr};
    TaskAttachment* m_locals = nullptr;

protected:
    uint64_t m_fiberId = 0;  // Last, for it does not fit in that line.
};

inline bool Waker::claim() const noexcept {
    constexpr uint64_t kWaitBits = Parker::kWaiting | Parker::kInterruptible;
    uint64_t state = m_waiting;
    while (!m_parker->m_state.compare_exchange_weak(state, state & ~kWaitBits,
                                                    std::memory_order_acq_rel)) {
        if ((state & ~Parker::kCancelled) != m_waiting) return false;
    }
    m_parker->m_outcome = {};
    return true;
}

inline void Waker::resume() const noexcept { m_parker->resume(); }

inline Result<> Parker::park(Deadline deadline) noexcept {
    const uint64_t state = m_state.load(std::memory_order_relaxed);
    if (state & kInterruptible) deadline = std::min(deadline, m_scopeDeadline);
    const bool interrupted = (state & kInterruptible) && Cancels(state);
    if (SYLAR_UNLIKELY(interrupted || deadline.isImmediate())) {
        const WaitError error = interrupted ? WaitError::cancelled : WaitError::timed_out;
        if (fail(error, kWaiting)) {
            if (interrupted) failedAtOnce();
            return error;
        }
    }
    suspend(deadline);
    return m_outcome;
}

/// Parks the calling fiber, or blocks the calling thread, until `deadline`. Never returns early,
/// except to fail with `cancelled`, or with `timed_out` at the end of a deadline scope.
Result<> SleepUntil(Deadline deadline) noexcept;

template <class Rep, class Period>
Result<> SleepFor(std::chrono::duration<Rep, Period> span) noexcept {
    return SleepUntil(span);
}

}  // namespace sylar
