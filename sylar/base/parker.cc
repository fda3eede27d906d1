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
            pthread_key_create(&created,
                               [](void* self) { static_cast<ThreadParker*>(self)->endTask(); });
            return created;
        }();
        if (!std::exchange(m_watchesExit, true)) pthread_setspecific(key, this);
    }

private:
    enum : uint32_t { kAwake, kAsleep, kResumed };

    void suspend(Deadline deadline) noexcept override {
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

bool Parker::fail(WaitError error, uint64_t required) noexcept {
    uint64_t state = m_state.load(std::memory_order_relaxed);
    do {
        if ((state & required) != required) return false;
    } while (!m_state.compare_exchange_weak(state, state & ~(kWaiting | kInterruptible),
                                            std::memory_order_acq_rel));
    m_outcome = error;
    return true;
}

void Parker::cancel() noexcept {
    m_state.fetch_or(kCancelled, std::memory_order_acq_rel);
    if (fail(WaitError::cancelled, kWaiting | kInterruptible | kCancelled)) resume();
}

void Parker::clearTaskState() noexcept {
    // A local's destructor may create another.
    while (m_locals) delete std::exchange(m_locals, nullptr);
    m_state.fetch_and(~kCancelled, std::memory_order_acq_rel);
}

Result<> SleepUntil(Deadline deadline) noexcept {
    Parker& parker = Parker::Current();
    parker.prepare("sleep");
    const Result<> result = parker.park(deadline);
    const bool slept = result == WaitError::timed_out && !(parker.scopeDeadline() < deadline);
    return slept ? Result<>() : result;
}

}  // namespace sylar
