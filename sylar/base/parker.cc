#include "sylar/base/parker.h"

#include <pthread.h>

#include "sylar/base/futex.h"

namespace sylar {
namespace {

// Trivially destructible, so that it still works in other thread-locals' destructors.
class ThreadParker final : public Parker {
public:
    constexpr ThreadParker() noexcept = default;

    void resume() noexcept override {
        if (m_signal.exchange(kResumed, std::memory_order_acq_rel) == kAsleep) {
            detail::FutexWake(&m_signal);
        }
    }

    /// Has the locals destroyed when the thread ends.
    void watchThreadExit() noexcept {
        static const pthread_key_t key = [] {
            pthread_key_t created{};
            pthread_key_create(&created, OnThreadExit);
            return created;
        }();
        if (!std::exchange(m_watchesExit, true)) pthread_setspecific(key, this);
    }

private:
    enum : uint32_t { kAwake, kAsleep, kResumed };

    static void OnThreadExit(void* self) noexcept {
        auto* parker = static_cast<ThreadParker*>(self);
        parker->endTask();
        parker->m_watchesExit = false;  // Another key's destructor may yet create a local.
    }

    void suspend(Deadline deadline) noexcept override {
        // A fiber that has to block its thread is still inside its own deadline scope.
        if (detail::t_fiber && waitsInterruptibly()) {
            deadline = std::min(deadline, detail::t_fiber->scopeDeadline());
        }
        uint32_t signal = kAwake;
        if (m_signal.compare_exchange_strong(signal, kAsleep, std::memory_order_acquire)) {
            while (m_signal.load(std::memory_order_acquire) == kAsleep) {
                if (deadline.expired()) {
                    if (claimForTimeout()) break;
                    deadline = Deadline::Never();  // Someone claimed it first and will resume it.
                }
                detail::FutexWait(m_signal, kAsleep, deadline);
            }
        }
        m_signal.store(kAwake, std::memory_order_relaxed);
    }

    std::atomic<uint32_t> m_signal{kAwake};
    bool m_watchesExit = false;
};

constinit thread_local ThreadParker t_threadParker;

}  // namespace

Parker& Parker::OfThread() noexcept {
    const ThreadBlockingScope unhooked;
    t_threadParker.watchThreadExit();
    return t_threadParker;
}

bool Parker::fail(WaitError error, uint64_t required, uint64_t forbidden) noexcept {
    uint64_t state = m_state.load(std::memory_order_relaxed);
    do {
        if ((state & (required | forbidden)) != required) return false;
    } while (!m_state.compare_exchange_weak(state, state & ~(kWaiting | kInterruptible),
                                            std::memory_order_acq_rel));
    m_outcome = error;
    return true;
}

void Parker::cancel() noexcept {
    m_state.fetch_or(kCancelled, std::memory_order_acq_rel);
    if (fail(WaitError::cancelled, kWaiting | kInterruptible | kCancelled, kShielded)) resume();
}

bool Parker::setShielded(bool shielded) noexcept {
    return (shielded ? m_state.fetch_or(kShielded) : m_state.fetch_and(~kShielded)) & kShielded;
}

Result<> Parker::checkInterrupted(Deadline deadline) const noexcept {
    if (cancelled()) return WaitError::cancelled;
    return std::min(deadline, m_scopeDeadline).expired() ? WaitError::timed_out : Result<>();
}

void Parker::clearTaskState() noexcept {
    destroyLocals();
    m_state.fetch_and(~kCancelled, std::memory_order_acq_rel);
}

Result<> SleepUntil(Deadline deadline) noexcept {
    Parker& parker = Parker::Current();
    parker.prepare("sleep");
    const Result<> result = parker.park(deadline);
    const Deadline scope = std::min(parker.scopeDeadline(), Parker::OfTask().scopeDeadline());
    const bool slept = result == WaitError::timed_out && !(scope < deadline);
    return slept ? Result<>() : result;
}

}  // namespace sylar
