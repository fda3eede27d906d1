#include "sylar/sync/task_group.h"

#include <stdexcept>

#include "sylar/sync/cancellation.h"

namespace sylar {

TaskGroup::TaskGroup(size_t limit) : TaskGroup(detail::CurrentSchedulerFor("TaskGroup"), limit) {}

TaskGroup::TaskGroup(Scheduler& scheduler, size_t limit) : m_scheduler(scheduler), m_places(limit) {
    if (limit == 0) throw std::invalid_argument("a group's limit must be at least 1");
}

TaskGroup::~TaskGroup() noexcept(false) {
    if (std::uncaught_exceptions() == m_exceptionsAtStart) {
        wait();
        return;
    }
    cancel();
    join(Deadline::Never());
    if (m_exception) detail::LogLostException(m_exception);
}

Result<> TaskGroup::start(std::shared_ptr<Child> child, TaskOptions options) {
    Result<> admitted = CheckInterrupted();
    if (admitted) admitted = m_places.wait();
    if (!admitted) {
        interrupt(admitted.error());
        return admitted;
    }
    child->group = this;
    child->setInheritedDeadline(DeadlineScope::Current());
    {
        const Spinlock::Lock lock(m_lock);
        if (m_cancelled) {
            m_places.notify();
            return m_result;
        }
        m_children.pushBack(*child);
    }
    detail::SpawnedTask::Start(std::move(child), m_scheduler, std::move(options));
    return {};
}

void TaskGroup::remove(Child& child) noexcept {
    std::exception_ptr exception = child.outcome.takeException();
    const bool late = child.inheritedDeadline().expired();
    detail::WakeList woken;
    Spinlock::Lock lock(m_lock);
    if (late && m_result) m_result = WaitError::timed_out;
    if (exception) {
        // Exceptions after the first are mostly the echo of this cancellation, and are dropped.
        if (!m_exception) m_exception = std::exchange(exception, nullptr);
        if (!m_cancelled) cancelChildren(WaitError::cancelled);
    }
    m_children.remove(child);
    m_places.notify();
    if (m_children.empty()) m_waiters.claimAll(woken);
}

void TaskGroup::interrupt(WaitError reason) noexcept {
    const Spinlock::Lock lock(m_lock);
    if (!m_cancelled) cancelChildren(reason);
}

void TaskGroup::cancelChildren(WaitError reason) noexcept {
    m_cancelled = true;
    if (m_result) m_result = reason;
    for (Child& child : m_children) {
        // One whose own time is up fails its waits anyway, and should see the true reason.
        if (!child.inheritedDeadline().expired()) child.cancel();
    }
}

void TaskGroup::join(Deadline deadline) noexcept {
    Interruptible interruptible = Interruptible::yes;
    for (Spinlock::Lock lock(m_lock); !m_children.empty();) {
        detail::Waiter waiter;
        const Result<> waited = m_waiters.wait(waiter, lock, "task group", deadline, interruptible);
        lock.lock();
        if (waited) continue;
        if (!m_children.empty() && !m_cancelled) cancelChildren(waited.error());
        deadline = Deadline::Never();
        interruptible = Interruptible::no;
    }
}

Result<> TaskGroup::wait(Deadline deadline) {
    join(deadline);
    Spinlock::Lock lock(m_lock);
    m_cancelled = false;
    const Result<> result = std::exchange(m_result, {});
    const std::exception_ptr exception = std::exchange(m_exception, nullptr);
    lock.unlock();
    if (exception) std::rethrow_exception(exception);
    return result;
}

}  // namespace sylar
