#pragma once

#include <functional>
#include <memory>

#include "sylar/sync/task_group.h"

namespace sylar {

/// Runs independent tasks, a limited number at once. It is a TaskGroup in which one task's
/// exception is logged and does not disturb the others. Its destructor waits for the tasks,
/// so a task must not hold the last reference to its own group.
class WorkerGroup {
public:
    using ptr = std::shared_ptr<WorkerGroup>;

    /// Throws as TaskGroup's constructor does. A null `scheduler` means the caller's.
    explicit WorkerGroup(uint32_t limit, Scheduler* scheduler = nullptr);
    ~WorkerGroup() noexcept;

    static ptr Create(uint32_t limit, Scheduler* scheduler = nullptr) {
        return std::make_shared<WorkerGroup>(limit, scheduler);
    }

    /// Starts `task`, on the thread with that kernel id if one is given, parking first while the
    /// group is at its limit. Fails as `TaskGroup::spawn` does.
    Result<> schedule(std::function<void()> task, int thread = -1);

    /// Parks until every task has ended. Fails as `TaskGroup::wait` does, and throws only if a
    /// task could get no stack.
    Result<> waitAll() { return m_group.wait(); }

private:
    TaskGroup m_group;
};

}  // namespace sylar
