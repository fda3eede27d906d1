#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "sylar/base/spinlock.h"
#include "sylar/fiber/fiber.h"
#include "sylar/scheduler/task.h"

namespace sylar {

class Thread;

namespace detail {
class EventSource;
}

/// One worker's figures. Counts run from the scheduler's construction.
struct WorkerStats {
    int threadId = 0;
    uint64_t fibers = 0;           ///< Started and not ended.
    uint64_t queueDepth = 0;       ///< Fibers and tasks that are ready to run.
    uint64_t switches = 0;         ///< Times that a fiber or task was given the worker.
    uint64_t waits = 0;            ///< Times that the worker went to sleep.
    uint64_t wakeUps = 0;          ///< Times that another thread woke it.
    uint64_t steals = 0;           ///< Tasks taken from other workers.
    Clock::duration loopLag{};     ///< How long it last went without looking at events and timers.
    Clock::duration maxLoopLag{};  ///< The longest that has been.
};

/// Runs callbacks on fibers, on a fixed set of worker threads.
///
/// A task that has not started may be taken by an idle worker. Once started it stays on its thread
/// unless it calls `switchTo`. One worker runs its work in the order in which it became ready.
/// Any thread may call any method, except where noted.
class Scheduler {
public:
    using ptr = std::shared_ptr<Scheduler>;

    /// Keeps `stop` from returning while it exists, for work that will be scheduled later.
    class KeepAlive {
    public:
        explicit KeepAlive(Scheduler& scheduler) noexcept;
        KeepAlive(KeepAlive&& other) noexcept
            : m_scheduler(std::exchange(other.m_scheduler, nullptr)) {}
        ~KeepAlive();

    private:
        Scheduler* m_scheduler;
    };

    /// With `useCaller` the constructing thread is one of the `threads`, and does its share of
    /// the work inside `stop`. Throws `std::invalid_argument` if `threads` is 0.
    explicit Scheduler(size_t threads = 1, bool useCaller = true, const std::string& name = "");
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// Calls `stop`.
    virtual ~Scheduler();

    const std::string& getName() const noexcept { return m_name; }

    /// The scheduler that the calling thread works for, or null.
    static Scheduler* GetThis() noexcept;

    /// Starts the threads, unless they are running. Throws `std::system_error` if it cannot.
    void start();

    /// Returns once no work is left (tasks, fibers whether parked or not, events and timers) and
    /// the threads have ended. With `useCaller` only the constructing thread may call it. Called
    /// from one of its own fibers, it does nothing: the owner's call does the waiting.
    void stop();

    /// Runs `callable` on a fiber, on the worker with the kernel id `thread`, or on any. An
    /// exception that escapes is logged. Never parks. Throws `std::invalid_argument` if `thread`
    /// is not one of `threadIds()`.
    template <TaskCallable F>
    void schedule(F&& callable, int thread = -1) {
        submit(detail::Task::Make(std::forward<F>(callable)), thread);
    }

    template <TaskCallable F>
    void schedule(F&& callable, TaskOptions options) {
        submit(detail::Task::Make(std::forward<F>(callable)), std::move(options));
    }

    /// Starts a fiber, or resumes it from its present or next `YieldToHold`. One that has started
    /// stays on its worker, unless that is not this scheduler's or `thread` names another.
    void schedule(Fiber::ptr fiber, int thread = -1);

    /// Schedules each callback or fiber of a range.
    template <class Iterator>
    requires requires(Iterator it) { *++it; }
    void schedule(Iterator begin, Iterator end) {
        for (; begin != end; ++begin) schedule(*begin);
    }

    /// Moves the calling fiber to the worker `thread`, or to any of this scheduler's. Compiled
    /// code may keep the addresses of errno and thread-locals across the call, and they are the old
    /// thread's. Throws `std::logic_error` unless the caller is a scheduled fiber.
    void switchTo(int thread = -1);

    size_t workerCount() const noexcept { return m_workers.size(); }

    /// The kernel's ids of all workers, by index. A thread that has not been started has 0.
    std::vector<int> threadIds() const;

    /// Whether work pinned to that worker will be seen to without waiting for `stop`: false for
    /// the constructing thread, until it calls `stop`, unless it is the only worker.
    bool isWorkerAvailable(size_t index) const noexcept;

    /// The index of the calling thread among this scheduler's running workers, or -1.
    int workerIndex() const noexcept;

    std::vector<WorkerStats> stats() const;

    /// Whether the running workers all sleep, and `stop` would find nothing to wait for.
    bool isIdle() const noexcept;

protected:
    /// Gives a worker something to wait on in place of a futex. Call it before `start`.
    void setEventSource(size_t worker, std::unique_ptr<detail::EventSource> source);
    detail::Worker& worker(size_t index) const noexcept { return *m_workers[index]; }

    /// The available workers in turn, for work that comes from another thread.
    detail::Worker& workerForOutsider() noexcept;

    /// Whether a subclass has work in store that `stop` must wait for.
    virtual bool hasFutureWork() const noexcept { return false; }

    /// Has `stop`, if it is waiting, look again at whether any work is left.
    void reviewStop() noexcept;

private:
    friend class Fiber;
    friend class detail::Worker;
    class Visit;

    void submit(detail::Task::Owner&& task, int thread);
    void submit(detail::Task::Owner&& task, TaskOptions&& options);
    detail::Worker& workerWithId(int thread) const;
    void wakeThief(const detail::Worker& except) noexcept;
    void startThreads();
    void joinThreads();
    void finish() noexcept;
    bool hasWork() const noexcept;
    bool hasSharedTasks() const noexcept;
    bool markDrained(detail::Worker& worker) noexcept;
    void unmarkDrained(detail::Worker& worker) noexcept;

    const std::string m_name;
    const bool m_useCaller;  // Then worker 0 is the constructing thread.
    std::vector<std::unique_ptr<detail::Worker>> m_workers;
    std::vector<std::unique_ptr<Thread>> m_threads;  // Guarded by m_lifecycle.

    struct Lifecycle;
    const std::unique_ptr<Lifecycle> m_lifecycle;
    Spinlock m_drainLock;  // Guards each worker's drained mark.
    std::atomic<bool> m_stopping{false};
    std::atomic<bool> m_finished{false};

    alignas(64) std::atomic<uint32_t> m_sleepers{0};
    alignas(64) std::atomic<uint32_t> m_nextWorker{0};
    std::atomic<uint32_t> m_visitors{0};  // Other threads that are still inside a call.
    std::atomic<size_t> m_keepAlives{0};
};

/// Moves the calling fiber to `target` for its scope, and then back to the worker it came from.
class SchedulerSwitcher {
public:
    explicit SchedulerSwitcher(Scheduler* target = nullptr);
    SchedulerSwitcher(const SchedulerSwitcher&) = delete;
    SchedulerSwitcher& operator=(const SchedulerSwitcher&) = delete;
    ~SchedulerSwitcher();

private:
    Scheduler& m_home;
    const int m_homeThread;
    const Scheduler::KeepAlive m_keepAlive;
};

}  // namespace sylar
