// Internal. One thread of a Scheduler.
//
// Fibers switch straight to each other. The idle fiber, which runs on the thread's own stack, gets
// the thread when nothing is ready, when events and timers are due a look, and for whatever must
// wait until a fiber is off its stack. A started fiber is only ever resumed by its own worker, so
// it cannot be run before its registers are saved, however early another thread wakes it.
//
// Only the worker's thread may use it, except where noted.
#pragma once

#include "sylar/fiber/float_mode.h"
#include "sylar/fiber/stack_cache.h"
#include "sylar/scheduler/event_source.h"
#include "sylar/scheduler/inbox.h"
#include "sylar/scheduler/ready_queue.h"
#include "sylar/scheduler/scheduler.h"
#include "sylar/scheduler/task_queue.h"
#include "sylar/timer/timing_wheel.h"

namespace sylar {

/// Keeps a scheduler's memory alive for a thread that is not one of its workers: the work that
/// this thread hands over may be the last, and the scheduler's owner may then destroy it at once.
class Scheduler::Visit {
public:
    explicit Visit(Scheduler& scheduler) noexcept
        : m_visitors(scheduler.workerIndex() < 0 ? &scheduler.m_visitors : nullptr) {
        if (m_visitors) m_visitors->fetch_add(1, std::memory_order_relaxed);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
        if (m_visitors) m_visitors->fetch_sub(1, std::memory_order_release);
    }

private:
    std::atomic<uint32_t>* m_visitors;
};

namespace detail {

extern SYLAR_THREAD_LOCAL Worker* t_worker;

class Worker {
public:
    Worker(Scheduler& scheduler, size_t index, bool alone);
    ~Worker();

    /// Works on the calling thread until the scheduler has stopped.
    void run();

    // Any thread may call these.
    Scheduler& scheduler() const noexcept { return m_scheduler; }
    size_t index() const noexcept { return m_index; }
    int threadId() const noexcept { return m_threadId.load(std::memory_order_acquire); }
    bool isRunning() const noexcept { return m_running.load(); }
    bool isSleeping() const noexcept { return m_sleeping.load(); }
    bool hasMail() const noexcept { return !m_wokenInbox.empty() || !m_taskInbox.empty(); }
    bool hasQueuedWork() const noexcept { return hasMail() || m_tasks.sharedCount() != 0; }
    bool hasFibers() noexcept {
        const Spinlock::Lock lock(m_fibersLock);
        return !m_fibers.empty();
    }
    WorkerStats stats() const noexcept;
    std::string label() const;
    static Worker* OwnerOf(const Fiber& fiber) noexcept { return fiber.m_worker.load(); }

    /// Queues a task that only this worker may run.
    void submitPinned(Task::Owner&& task) noexcept;

    /// Queues a task that an idle worker may take.
    void submit(Task::Owner&& task) noexcept;

    /// As `submit`, for the worker's own thread.
    void submitOwn(Task::Owner&& task) noexcept {
        if (m_alone) return m_tasks.pushPrivate(*task.release());
        submit(std::move(task));
    }

    /// Tickles the worker if it sleeps and nobody else has. Returns whether it did.
    bool wake() noexcept;

    /// Has the caller's worker spin briefly before it sleeps: another thread is about to answer.
    static void ExpectReply() noexcept {
        if (t_worker) t_worker->m_expectsReply = true;
    }

    /// Starts `fiber` or ends its hold, on `destination` if there is one. Runs as a task.
    static void Admit(Fiber::ptr fiber, Worker* destination);

    /// Moves the running fiber to `destination`, and returns on that thread.
    void moveRunningFiber(Worker& destination);
    bool canMoveRunningFiber() const noexcept { return t_fiber && !Fiber::Current().m_resumer; }

    /// Calls `visit` with every fiber that has started here and not ended. A signal handler
    /// may have interrupted a change to the list, so without `mayWait` it can visit none.
    template <class Visitor>
    void forEachFiber(bool mayWait, Visitor visit) noexcept {
        if (mayWait) {
            m_fibersLock.lock();
        } else if (!m_fibersLock.try_lock()) {
            return;
        }
        for (Fiber& fiber : m_fibers) visit(fiber, fiber.m_context, fiber.m_parkedAt);
        m_fibersLock.unlock();
    }
    static bool IsHeld(const Fiber& fiber) noexcept { return fiber.m_held; }

private:
    friend class sylar::Fiber;
    friend class sylar::Scheduler;
    friend struct DebuggerLayout;

    /// What the idle fiber must do for a fiber that has just left its stack.
    struct Departure {
        enum class Kind : uint8_t { hold, end, move };

        Fiber* fiber = nullptr;
        Kind kind{};
        Fiber::State ending{};
        Worker* destination = nullptr;
    };

    struct TimedWait : WheelEntry {
        Fiber* fiber = nullptr;
    };

    // On fibers: worker_dispatch.cc.
    [[noreturn]] static void RunTasks() noexcept;
    static Task* NextTaskFor(Fiber& self, Task& ended, Fiber::State ending) noexcept;
    void makeReady(Fiber& fiber) noexcept;
    void post(Fiber& fiber) noexcept;
    bool countTurn() noexcept;
    bool idleIsDue() noexcept;
    Task* takeTask() noexcept;
    Fiber& pickNext() noexcept;
    Fiber& pickFromIdle() noexcept;
    Fiber& pickAmongReady() noexcept;
    Fiber& fiberFor(Task& task) noexcept;
    Fiber& startFiber(const Stack& stack, Task& task) noexcept;
    Jump switchAway(Fiber& self) noexcept;
    [[noreturn]] void retire(Fiber& self, Fiber& next) noexcept;
    void depart(const Departure& departure) noexcept;
    void enroll(Fiber& fiber) noexcept;
    void dismiss(Fiber& fiber) noexcept;
    void transfer(Fiber& fiber, Worker& destination) noexcept;

    // On the idle fiber: worker_idle.cc.
    void loop();
    void settleDeparture() noexcept;
    Fiber* startOnNewStack(Task& task) noexcept;
    void retryStarved() noexcept;
    bool collectWork() noexcept;
    bool steal() noexcept;
    bool spinForReply() noexcept;
    bool sleep() noexcept;
    void handleEvents() noexcept;

    // What a switch touches.
    ReadyQueue m_ready;
    RelaxedCounter<uint64_t> m_switches;
    uint64_t m_nextClockCheck = 1;  // In switches.
    uint32_t m_checkStride = 1;
    Clock::time_point m_now;  // As of the last look at the clock.
    TaskQueue m_tasks;

    Scheduler& m_scheduler;
    const size_t m_index;
    const bool m_alone;  // The only worker: nobody could steal from it.
    std::unique_ptr<EventSource> m_source;
    Fiber m_idle;
    FloatMode m_floatMode;
    StackCache m_stacks;
    Clock::time_point m_polledAt;
    Departure m_departure;
    Task* m_needsStack = nullptr;  // The next task, for which the idle fiber must find a stack.
    Queue<Task> m_starved;         // Tasks for which there was none.
    Clock::time_point m_starvedRetry;

    bool m_expectsReply = false;  // It has woken a fiber elsewhere since it last ran dry.
    uint32_t m_spinsToSkip = 0;
    uint32_t m_spinPenalty = 0;

    Spinlock m_fibersLock;
    List<Fiber> m_fibers;                   // Guarded by m_fibersLock.
    RelaxedCounter<uint64_t> m_fiberCount;  // Written under m_fibersLock.
    bool m_drained = false;                 // Guarded by the scheduler's m_drainLock.

    RelaxedCounter<uint64_t> m_waits;
    RelaxedCounter<uint64_t> m_steals;
    RelaxedCounter<Clock::duration> m_loopLag;
    RelaxedCounter<Clock::duration> m_maxLoopLag;

    // What other threads write.
    alignas(64) Inbox<Fiber> m_wokenInbox;
    Inbox<Task> m_taskInbox;
    std::atomic<bool> m_sleeping{false};
    std::atomic<bool> m_running{false};
    std::atomic<int> m_threadId{0};
    std::atomic<uint64_t> m_wakeUps{0};

    alignas(64) TimingWheel m_timedWaits;
};

/// The longest that a busy worker goes between looks at its events and timers, fibers permitting.
constexpr auto kPollInterval = std::chrono::microseconds(500);

inline void Worker::makeReady(Fiber& fiber) noexcept {
    fiber.m_tasksAhead = m_tasks.pushed();
    m_ready.pushBack(fiber);
}

}  // namespace detail
}  // namespace sylar
