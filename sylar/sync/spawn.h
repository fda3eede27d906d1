// Starts a fiber whose result can be collected.
//
//   JoinHandle<Reply> reply = spawn([&] { return Ask(backend); }, {.name = "ask"});
//   Use(reply.join());
#pragma once

#include "sylar/sync/spawned_task.h"

namespace sylar {
namespace detail {

class JoinableTask : public SpawnedTask {
public:
    bool finished() const noexcept { return m_finished.load(std::memory_order_acquire); }
    Result<> wait(Deadline deadline, Interruptible interruptible = Interruptible::yes);

    /// Waits for the end, passing on to the task what interrupts the caller.
    void waitToEnd();

private:
    void finish() noexcept override;

    std::atomic<bool> m_finished{false};  // Written under m_lock.
    WaitQueue m_joiners;                  // Guarded by m_lock.
};

template <class T>
struct JoinableTaskOf : JoinableTask {
    ~JoinableTaskOf() override {
        if (const std::exception_ptr lost = outcome.takeException()) LogLostException(lost);
    }

    Outcome<T> outcome;
};

[[noreturn]] void ThrowNotJoinable();

}  // namespace detail

/// The owner's end of a spawned task. Any fiber or thread may use it, one at a time. Destroying
/// it lets the task run on alone, and an exception that then escapes is logged.
template <class T = void>
class JoinHandle {
public:
    JoinHandle() noexcept = default;
    explicit JoinHandle(std::shared_ptr<detail::JoinableTaskOf<T>> task) noexcept
        : m_task(std::move(task)) {}
    JoinHandle(JoinHandle&&) noexcept = default;
    JoinHandle& operator=(JoinHandle&&) noexcept = default;

    /// Whether there is a task whose result has not been taken. If not, `join` throws
    /// `std::logic_error`.
    bool joinable() const noexcept { return m_task != nullptr; }

    /// Parks until the task has ended, and returns its value or rethrows its exception. A task
    /// that could get no stack throws `std::system_error`.
    ///
    /// It never returns before the task ends. If the caller is cancelled, or its deadline scope
    /// runs out, it cancels the task and waits on.
    T join() {
        task().waitToEnd();
        return std::exchange(m_task, nullptr)->outcome.take();
    }

    /// As `join`, but fails with `timed_out` or `cancelled`, leaving the task running and joinable.
    [[nodiscard]] Result<T> join(Deadline deadline) {
        const Result<> waited = task().wait(deadline);
        if (!waited) return waited.error();
        return std::exchange(m_task, nullptr)->outcome.takeAsResult();
    }

    /// Fails the task's current wait and all its later ones with `cancelled`. A task that has not
    /// started still runs. It never parks, and does nothing once the task has ended.
    void cancel() const noexcept {
        if (m_task) m_task->cancel();
    }

    /// Whether the task has ended, so that `join` would not park.
    bool finished() const noexcept { return !m_task || m_task->finished(); }

    /// What the task is parked on at this moment, as fiber dumps name it, or null.
    const char* waitsFor() const noexcept { return m_task ? m_task->waitsFor() : nullptr; }

private:
    detail::JoinableTask& task() const {
        if (!m_task) detail::ThrowNotJoinable();
        return *m_task;
    }

    std::shared_ptr<detail::JoinableTaskOf<T>> m_task;
};

/// Runs `callable` on a fiber of `scheduler`. Any thread may call it, and it never parks. The task
/// inherits nothing from the caller; for children that do, use a TaskGroup. A failure to start is
/// reported by `join`, so `options.onStartFailure` is not used. Throws `std::invalid_argument`
/// for options that `Scheduler::schedule` refuses.
template <class F>
JoinHandle<detail::ValueOfCall<F>> spawn(Scheduler& scheduler, F&& callable,
                                         TaskOptions options = {}) {
    using T = detail::ValueOfCall<F>;
    auto task = detail::MakeTask<detail::JoinableTaskOf<T>>(std::forward<F>(callable));
    detail::SpawnedTask::Start(task, scheduler, std::move(options));
    return JoinHandle<T>(std::move(task));
}

/// Spawns on the caller's scheduler. Throws `std::logic_error` on a thread that has none.
template <std::invocable F>
JoinHandle<detail::ValueOfCall<F>> spawn(F&& callable, TaskOptions options = {}) {
    return spawn(detail::CurrentSchedulerFor("spawn"), std::forward<F>(callable),
                 std::move(options));
}

}  // namespace sylar
