#include "sylar/scheduler/scheduler.h"

#include <fmt/format.h>
#include <sched.h>

#include <stdexcept>

#include "sylar/base/assertion.h"
#include "sylar/base/wait_queue.h"
#include "sylar/scheduler/worker.h"
#include "sylar/thread/thread.h"

namespace sylar {

using detail::t_worker;
using detail::Task;
using detail::Worker;

// Lets one `start` or `stop` run at a time. Both can park, so a thread lock would not do.
struct Scheduler::Lifecycle : detail::ListNode<> {
    /// The schedulers that count this thread as their caller, newest first.
    static inline constinit thread_local detail::List<Lifecycle> t_ofCaller;

    explicit Lifecycle(Scheduler& owner) noexcept : scheduler(owner) {}

    void lock() noexcept {
        Spinlock::Lock guard(stateLock);
        if (!std::exchange(busy, true)) return;
        detail::Waiter waiter;
        waiters.wait(waiter, guard, "scheduler stop", Deadline::Never(), Interruptible::no);
    }

    void unlock() noexcept {
        detail::WakeList woken;
        const Spinlock::Lock guard(stateLock);
        busy = waiters.claimFirst(woken) != nullptr;
    }

    Scheduler& scheduler;
    Spinlock stateLock;
    bool busy = false;          // Guarded by stateLock.
    detail::WaitQueue waiters;  // Guarded by stateLock.
};

Scheduler::KeepAlive::KeepAlive(Scheduler& scheduler) noexcept : m_scheduler(&scheduler) {
    ++scheduler.m_keepAlives;
}

Scheduler::KeepAlive::~KeepAlive() {
    if (!m_scheduler) return;
    const Visit visit(*m_scheduler);
    if (--m_scheduler->m_keepAlives == 0) m_scheduler->reviewStop();
}

Scheduler::Scheduler(size_t threads, bool useCaller, const std::string& name)
    : m_name(name), m_useCaller(useCaller), m_lifecycle(std::make_unique<Lifecycle>(*this)) {
    if (threads == 0) throw std::invalid_argument("a scheduler needs at least one thread");
    for (size_t index = 0; index < threads; ++index) {
        m_workers.push_back(std::make_unique<Worker>(*this, index, threads == 1));
    }
    if (useCaller) {
        m_workers.front()->m_threadId = GetThreadId();
        Lifecycle::t_ofCaller.pushFront(*m_lifecycle);
    }
}

Scheduler::~Scheduler() {
    SYLAR_ASSERT2(workerIndex() < 0, "a scheduler was destroyed by one of its own fibers");
    stop();
    if (m_useCaller) Lifecycle::t_ofCaller.remove(*m_lifecycle);
    while (m_visitors.load(std::memory_order_acquire) != 0) sched_yield();
}

Scheduler* Scheduler::GetThis() noexcept {
    if (SYLAR_LIKELY(t_worker)) return &t_worker->scheduler();
    const Lifecycle* newest = Lifecycle::t_ofCaller.front();
    return newest ? &newest->scheduler : nullptr;
}

void Scheduler::start() {
    if (workerIndex() >= 0) return;
    const ScopedLock lock(*m_lifecycle);
    startThreads();
}

void Scheduler::startThreads() {
    for (size_t index = m_threads.size() + m_useCaller; index < m_workers.size(); ++index) {
        Worker& worker = *m_workers[index];
        const auto work = [&worker] {
            worker.m_threadId = GetThreadId();
            worker.run();
        };
        const auto name =
            fmt::format("{}_{}", m_name.empty() ? "worker" : m_name, m_threads.size());
        try {
            m_threads.push_back(std::make_unique<Thread>(work, name));
        } catch (...) {
            finish();
            joinThreads();
            throw;
        }
        worker.m_threadId = m_threads.back()->getId();
        // So that a dump or the counters, asked for straight after the start, include it.
        while (!worker.isRunning()) sched_yield();
    }
}

void Scheduler::stop() {
    if (workerIndex() >= 0) return;
    if (m_useCaller && m_workers.front()->threadId() != GetThreadId()) {
        throw std::logic_error("a scheduler with use_caller is stopped by the thread that made it");
    }
    const ScopedLock lock(*m_lifecycle);
    if (m_threads.empty() && !hasWork()) return;
    startThreads();
    m_stopping = true;
    reviewStop();
    if (m_useCaller) m_workers.front()->run();
    joinThreads();
}

void Scheduler::joinThreads() {
    for (const auto& thread : m_threads) thread->join();
    m_threads.clear();
    m_stopping = false;
    m_finished = false;
}

void Scheduler::finish() noexcept {
    m_finished = true;
    for (const auto& worker : m_workers) worker->wake();
}

void Scheduler::reviewStop() noexcept {
    if (!m_stopping) return;
    for (const auto& worker : m_workers) worker->wake();
}

// Whoever turns future work into a task queues the task first, so the queues are read last.
bool Scheduler::hasWork() const noexcept {
    return m_keepAlives != 0 || hasFutureWork() ||
           std::any_of(m_workers.begin(), m_workers.end(),
                       [](const auto& worker) { return worker->hasQueuedWork(); });
}

bool Scheduler::hasSharedTasks() const noexcept {
    return std::any_of(m_workers.begin(), m_workers.end(),
                       [](const auto& worker) { return worker->m_tasks.sharedCount() != 0; });
}

// A marked worker has no fibers and nothing of its own queued, and takes the lock before it takes
// up anything new. So while the lock is held, work can only come from outside.
bool Scheduler::markDrained(Worker& worker) noexcept {
    if (worker.hasFibers()) return false;
    const Spinlock::Lock lock(m_drainLock);
    worker.m_drained = true;
    const bool allDrained = std::all_of(m_workers.begin(), m_workers.end(),
                                        [](const auto& each) { return each->m_drained; });
    if (allDrained && !hasWork()) finish();
    return true;
}

void Scheduler::unmarkDrained(Worker& worker) noexcept {
    const Spinlock::Lock lock(m_drainLock);
    worker.m_drained = false;
}

void Scheduler::submit(Task::Owner&& task, int thread) {
    if (SYLAR_UNLIKELY(thread != -1)) return workerWithId(thread).submitPinned(std::move(task));
    Worker* here = t_worker;
    if (SYLAR_LIKELY(here && &here->scheduler() == this)) return here->submitOwn(std::move(task));
    workerForOutsider().submit(std::move(task));
}

void Scheduler::submit(Task::Owner&& task, TaskOptions&& options) {
    detail::CheckStackSize(options.stackSize);
    const int thread = options.thread;
    if (!options.name.empty() || options.stackSize != 0 || options.onStartFailure) {
        task->options = std::make_unique<TaskOptions>(std::move(options));
    }
    submit(std::move(task), thread);
}

void Scheduler::schedule(Fiber::ptr fiber, int thread) {
    if (!fiber || fiber->getId() == 0) throw std::invalid_argument("there is no fiber to schedule");
    Worker* owner = Worker::OwnerOf(*fiber);
    Worker* destination = nullptr;
    if (thread != -1) {
        destination = &workerWithId(thread);
    } else if (owner && &owner->scheduler() != this) {
        destination = &workerForOutsider();
    }
    auto admit = Task::Make([fiber = std::move(fiber), destination, pending = KeepAlive(*this)] {
        Worker::Admit(fiber, destination);
    });
    if (owner) return owner->submitPinned(std::move(admit));
    submit(std::move(admit), thread);
}

void Scheduler::switchTo(int thread) {
    if (!t_worker || !t_worker->canMoveRunningFiber()) {
        throw std::logic_error("only a scheduled fiber can switch to another thread");
    }
    if (thread == -1 && workerIndex() >= 0) return;
    Worker& destination = thread == -1 ? workerForOutsider() : workerWithId(thread);
    if (&destination != t_worker) t_worker->moveRunningFiber(destination);
}

Worker& Scheduler::workerWithId(int thread) const {
    for (const auto& worker : m_workers) {
        if (thread != 0 && worker->threadId() == thread) return *worker;
    }
    throw std::invalid_argument(
        fmt::format("thread {} is not a worker of the scheduler \"{}\"", thread, m_name));
}

Worker& Scheduler::workerForOutsider() noexcept {
    if (m_workers.size() == 1) return *m_workers.front();
    const size_t first = isWorkerAvailable(0) ? 0 : 1;
    const size_t turn = m_nextWorker.fetch_add(1, std::memory_order_relaxed);
    return *m_workers[first + turn % (m_workers.size() - first)];
}

void Scheduler::wakeThief(const Worker& except) noexcept {
    if (m_sleepers.load() == 0) return;
    for (size_t step = 1; step < m_workers.size(); ++step) {
        if (m_workers[(except.index() + step) % m_workers.size()]->wake()) return;
    }
}

std::vector<int> Scheduler::threadIds() const {
    std::vector<int> ids;
    ids.reserve(m_workers.size());
    for (const auto& worker : m_workers) ids.push_back(worker->threadId());
    return ids;
}

bool Scheduler::isWorkerAvailable(size_t index) const noexcept {
    return index > 0 || !m_useCaller || m_workers.size() == 1 || m_workers.front()->isRunning();
}

int Scheduler::workerIndex() const noexcept {
    const Worker* here = t_worker;
    return here && &here->scheduler() == this ? static_cast<int>(here->index()) : -1;
}

std::vector<WorkerStats> Scheduler::stats() const {
    std::vector<WorkerStats> all;
    all.reserve(m_workers.size());
    for (const auto& worker : m_workers) all.push_back(worker->stats());
    return all;
}

bool Scheduler::isIdle() const noexcept {
    bool anyRunning = false;
    for (const auto& worker : m_workers) {
        if (!worker->isRunning()) continue;
        anyRunning = true;
        if (!worker->isSleeping() || worker->hasFibers()) return false;
    }
    return !anyRunning || !hasWork();
}

void Scheduler::setEventSource(size_t worker, std::unique_ptr<detail::EventSource> source) {
    m_workers[worker]->m_source = std::move(source);
}

namespace {

Scheduler& SchedulerOfFiber() {
    if (!t_worker) throw std::logic_error("a SchedulerSwitcher needs a scheduled fiber");
    return t_worker->scheduler();
}

}  // namespace

SchedulerSwitcher::SchedulerSwitcher(Scheduler* target)
    : m_home(SchedulerOfFiber()), m_homeThread(GetThreadId()), m_keepAlive(m_home) {
    if (target) target->switchTo();
}

SchedulerSwitcher::~SchedulerSwitcher() { m_home.switchTo(m_homeThread); }

}  // namespace sylar
