#pragma once

#include <limits>

#include "sylar/sync/fiber_semaphore.h"
#include "sylar/sync/spawned_task.h"

namespace sylar {

/// Children that cannot outlive a scope, and so may use the variables declared before the group.
///
///   TaskGroup group(8);  // At most eight at once.
///   for (Page& page : pages) group.spawn([&page] { page.fetch(); });
///   group.wait();        // Rethrows the first exception.
///
/// When a child throws, the others are cancelled. A child starts inside the deadline scope of the
/// `spawn` call. Any fiber or thread may use the group, and children may call all but `wait`.
class TaskGroup {
public:
    static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

    /// Runs at most `limit` children at once. Throws `std::invalid_argument` for a limit of 0, and
    /// `std::logic_error` if it is to use the caller's scheduler and there is none.
    explicit TaskGroup(size_t limit = kUnlimited);
    explicit TaskGroup(Scheduler& scheduler, size_t limit = kUnlimited);

    /// Does as `wait`, and so may throw. If an exception is ending the scope, it cancels the
    /// children first, and logs their exceptions instead.
    ~TaskGroup() noexcept(false);

    /// Starts a child, parking first while the group is at its limit. Starts nothing and fails with
    /// `cancelled` or `timed_out` if the group is cancelled or the caller is interrupted; the
    /// latter cancels the group.
    template <std::invocable F>
    Result<> spawn(F&& callable, TaskOptions options = {}) {
        return start(detail::MakeTask<Child>(std::forward<F>(callable)), std::move(options));
    }

    /// Parks until no child is left, whatever happens: at the deadline, or if the caller is
    /// cancelled, it cancels the children and waits on. Rethrows the first exception. Fails with
    /// `timed_out` or `cancelled` if that cut any work short. Afterwards the group is as new.
    Result<> wait(Deadline deadline = Deadline::Never());

    /// Cancels the children, and refuses new ones until the next `wait` ends. Never parks.
    void cancel() noexcept { interrupt(WaitError::cancelled); }

private:
    struct Child : detail::SpawnedTask, detail::ListNode<> {
        void finish() noexcept override { group->remove(*this); }

        TaskGroup* group = nullptr;
        detail::Outcome<void> outcome;
    };

    Result<> start(std::shared_ptr<Child> child, TaskOptions options);
    void remove(Child& child) noexcept;
    void interrupt(WaitError reason) noexcept;
    void cancelChildren(WaitError reason) noexcept;
    void join(Deadline deadline) noexcept;

    Scheduler& m_scheduler;
    const int m_exceptionsAtStart = std::uncaught_exceptions();
    FiberSemaphore m_places;

    Spinlock m_lock;  // Guards the rest. It is taken before a child's lock or the semaphore's.
    bool m_cancelled = false;
    Result<> m_result;
    std::exception_ptr m_exception;
    detail::List<Child> m_children;
    detail::WaitQueue m_waiters;
};

}  // namespace sylar
