// Internal. A scheduled call that others can cancel, and whose end they can learn of.
//
// Fibers are reused, so the task holds its fiber's parker only while it runs, under a lock: a
// late cancel finds nothing. `finish` is called exactly once, even if the call could never start,
// and only after the callable and the fiber's locals are gone, for they may refer to the waiter.
#pragma once

#include <memory>

#include "sylar/base/wait_queue.h"
#include "sylar/scheduler/outcome.h"
#include "sylar/scheduler/scheduler.h"

namespace sylar::detail {

/// The scheduler of the calling thread. Throws `std::logic_error`, naming `user`, if it has none.
Scheduler& CurrentSchedulerFor(const char* user);

/// Logs an exception that no waiter will see.
void LogLostException(const std::exception_ptr& exception) noexcept;

class SpawnedTask {
public:
    virtual ~SpawnedTask() = default;

    /// Schedules the call. `finish` follows even if this throws.
    static void Start(std::shared_ptr<SpawnedTask> task, Scheduler& scheduler, TaskOptions options);

    void cancel() noexcept;
    const char* waitsFor() const noexcept;

    /// The deadline scope in which the call starts. Set it before `Start`.
    Deadline inheritedDeadline() const noexcept { return m_scope; }
    void setInheritedDeadline(Deadline deadline) noexcept { m_scope = deadline; }

protected:
    /// Makes the call and destroys the callable.
    virtual void call() noexcept = 0;

    /// Destroys the callable, as if it had thrown `reason`.
    virtual void discard(std::exception_ptr reason) noexcept = 0;

    virtual void finish() noexcept = 0;

    mutable Spinlock m_lock;

private:
    class Ticket;

    void run() noexcept;

    bool m_cancelled = false;    // Guarded by m_lock.
    Parker* m_parker = nullptr;  // Guarded by m_lock.
    Deadline m_scope = Deadline::Never();
    std::exception_ptr m_startFailure;
};

/// Adds the callable to a kind of task, which must have an `outcome`.
template <class Kind, class Callable>
class TaskWith final : public Kind {
public:
    template <class F>
    TaskWith(std::in_place_t, F&& callable) : m_callable(std::forward<F>(callable)) {}

private:
    void call() noexcept override {
        this->outcome.capture(*m_callable);
        m_callable.reset();
    }

    void discard(std::exception_ptr reason) noexcept override {
        this->outcome.setException(std::move(reason));
        m_callable.reset();
    }

    std::optional<Callable> m_callable;
};

template <class Kind, class F>
std::shared_ptr<Kind> MakeTask(F&& callable) {
    return std::make_shared<TaskWith<Kind, std::decay_t<F>>>(std::in_place,
                                                             std::forward<F>(callable));
}

}  // namespace sylar::detail
