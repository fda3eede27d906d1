#include "sylar/sync/spawn.h"

#include <stdexcept>

namespace sylar::detail {

Result<> JoinableTask::wait(Deadline deadline, Interruptible interruptible) {
    if (finished()) return {};
    Spinlock::Lock lock(m_lock);
    if (finished()) return {};
    Waiter waiter;
    const Result<> result = m_joiners.wait(waiter, lock, "join", deadline, interruptible);
    return finished() ? Result<>() : result;
}

void JoinableTask::waitToEnd() {
    if (wait(Deadline::Never())) return;
    cancel();
    wait(Deadline::Never(), Interruptible::no);
}

void JoinableTask::finish() noexcept {
    WakeList woken;
    const Spinlock::Lock lock(m_lock);
    m_finished.store(true, std::memory_order_release);
    m_joiners.claimAll(woken);
}

void ThrowNotJoinable() { throw std::logic_error("join of a handle that is empty or was joined"); }

}  // namespace sylar::detail
