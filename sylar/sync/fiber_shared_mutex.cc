#include "sylar/sync/fiber_shared_mutex.h"

#include "sylar/base/assertion.h"

namespace sylar {

struct FiberSharedMutex::Request : detail::Waiter {
    Mode mode = Mode::shared;
};

bool FiberSharedMutex::admits(Mode mode) const noexcept {
    return !m_hasWriter && (mode == Mode::shared || m_readers == 0);
}

void FiberSharedMutex::enter(Mode mode) noexcept {
    if (mode == Mode::shared) {
        ++m_readers;
    } else {
        m_hasWriter = true;
    }
}

void FiberSharedMutex::admitWaiters(detail::WakeList& woken) noexcept {
    while (auto* request = static_cast<Request*>(m_waiters.front())) {
        const Mode mode = request->mode;
        if (!admits(mode)) return;
        if (m_waiters.claim(*request, woken)) enter(mode);
    }
}

Result<> FiberSharedMutex::acquire(Mode mode, Deadline deadline,
                                   Interruptible interruptible) noexcept {
    detail::WakeList woken;
    Spinlock::Lock lock(m_lock);
    if (admits(mode) && !m_waiters.front()) {
        enter(mode);
        return {};
    }
    if (deadline.isImmediate()) return WaitError::timed_out;

    Request request;
    request.mode = mode;
    const Result<> result = m_waiters.wait(request, lock, "shared mutex", deadline, interruptible);
    if (!result) {
        // Readers may have queued up only because this waiter stood before them.
        lock.lock();
        admitWaiters(woken);
    }
    return result;
}

void FiberSharedMutex::unlock() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    SYLAR_ASSERT2(m_hasWriter, "unlock of a FiberSharedMutex that has no writer");
    m_hasWriter = false;
    admitWaiters(woken);
}

void FiberSharedMutex::unlock_shared() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    SYLAR_ASSERT2(m_readers > 0, "unlock_shared of a FiberSharedMutex that has no reader");
    if (--m_readers == 0) admitWaiters(woken);
}

}  // namespace sylar
