// The part of a worker that runs on its idle fiber, and the calls by which others reach it.
#include <fmt/format.h>
#include <pthread.h>

#include "sylar/base/futex.h"
#include "sylar/fiber/overflow.h"
#include "sylar/log/logger.h"
#include "sylar/scheduler/watchdog.h"
#include "sylar/scheduler/worker.h"
#include "sylar/scheduler/worker_registry.h"

namespace sylar::detail {
namespace {

constexpr auto kStarvedRetryInterval = std::chrono::milliseconds(10);

// A forked child has none of the other threads, and goes on as a plain one.
[[maybe_unused]] const int kForgetWorkerInChild =
    pthread_atfork(nullptr, nullptr, [] { t_worker = nullptr; });

// `exit` on a fiber destroys its thread's thread-locals before all else. Nothing may park after
// that, or other fibers would run among destroyed objects.
struct NoSwitchesAfterExit {
    ~NoSwitchesAfterExit() { ++t_threadBlocking; }
};

class FutexSource final : public EventSource {
public:
    void wait(Deadline deadline) noexcept override {
        if (!deadline.isImmediate()) FutexWait(m_tickled, 0, deadline);
        m_tickled.exchange(0);
    }

    void tickle() noexcept override {
        m_tickled = 1;
        FutexWake(&m_tickled);
    }

private:
    std::atomic<uint32_t> m_tickled{0};
};

}  // namespace

Worker::Worker(Scheduler& scheduler, size_t index, bool alone)
    : m_scheduler(scheduler),
      m_index(index),
      m_alone(alone),
      m_source(std::make_unique<FutexSource>()) {}

Worker::~Worker() {
    m_taskInbox.drain([](Task& task) { Task::Recycle()(&task); });
}

void Worker::run() {
    Context::PrepareThread();
    ReportOverflowsOnThisThread();
    thread_local const NoSwitchesAfterExit exitGuard;
    m_floatMode = FloatMode();

    // With use_caller the thread may be another worker's, or inside a fiber.
    Worker* const outerWorker = std::exchange(t_worker, this);
    Fiber* const outerThreadFiber = std::exchange(t_threadFiber, &m_idle);
    Parker* const outerFiber = std::exchange(t_fiber, nullptr);
    StackCache* const outerStacks = StackCache::SetCurrent(&m_stacks);
    if (outerWorker) outerWorker->m_source->setCurrent(false);
    m_source->setCurrent(true);
    Task::KeepSpares(true);
    {
        const WorkerRegistration registration(*this);
        m_running = true;
        loop();
    }
    m_running = false;
    Task::KeepSpares(outerWorker != nullptr);
    m_source->setCurrent(false);
    if (outerWorker) outerWorker->m_source->setCurrent(true);
    StackCache::SetCurrent(outerStacks);
    t_worker = outerWorker;
    t_threadFiber = outerThreadFiber;
    t_fiber = outerFiber;
}

SYLAR_HOT void Worker::loop() {
    m_polledAt = m_now = Clock::now();
    for (;;) {
        if (m_departure.fiber) settleDeparture();
        if (m_needsStack) {
            Fiber* started = startOnNewStack(*std::exchange(m_needsStack, nullptr));
            if (started) m_idle.switchTo(*started).performNested();
            continue;
        }
        m_now = Clock::now();
        m_maxLoopLag.set(
            std::max<Clock::duration>(m_maxLoopLag, m_loopLag.set(m_now - m_polledAt)));
        if (SYLAR_UNLIKELY(!m_starved.empty())) retryStarved();
        if (!collectWork() && !steal() && !spinForReply()) {
            if (!sleep()) return;
            handleEvents();
            collectWork();
        } else if (m_now - m_polledAt >= kPollInterval) {
            m_stacks.trim(m_now);
            m_source->wait(Deadline::Immediate());
            handleEvents();
        }
        Fiber& next = pickFromIdle();
        if (&next != &m_idle) m_idle.switchTo(next).performNested();
    }
}

void Worker::settleDeparture() noexcept {
    const Departure departure = std::exchange(m_departure, {});
    Fiber& fiber = *departure.fiber;
    if (departure.kind == Departure::Kind::move) return transfer(fiber, *departure.destination);

    Fiber::ptr reference = std::move(fiber.m_self);
    if (departure.kind == Departure::Kind::end) {
        dismiss(fiber);
        fiber.setState(departure.ending);
        fiber.m_worker = nullptr;
    } else if (reference.use_count() == 1) {
        // Nobody can resume it. Its destructors may wait, so they run under a task.
        submitPinned(Task::Make([reference = std::move(reference)] {}));
    }
}

Fiber* Worker::startOnNewStack(Task& task) noexcept {
    try {
        return &startFiber(AllocateStack(task.stackSize()), task);
    } catch (const std::exception& error) {
        if (task.options && task.options->onStartFailure) {
            const Task::Owner failed(&task);
            const auto cause = std::current_exception();
            Fiber::RunAndCatch([&] { task.options->onStartFailure(cause); });
            return nullptr;
        }
        if (m_starved.empty()) {
            SYLAR_LOG_ERROR(SystemLogger()) << "tasks wait for a free stack: " << error.what();
        }
        m_starved.push(task);
        return nullptr;
    }
}

void Worker::retryStarved() noexcept {
    while (Task* task = m_starved.front()) {
        Stack stack;
        if (!m_stacks.take(task->stackSize(), stack)) {
            if (m_now < m_starvedRetry) return;
            try {
                stack = AllocateStack(task->stackSize());
            } catch (const std::exception&) {
                m_starvedRetry = m_now + kStarvedRetryInterval;
                return;
            }
        }
        makeReady(startFiber(stack, *m_starved.pop()));
    }
}

SYLAR_HOT bool Worker::collectWork() noexcept {
    m_wokenInbox.drain([this](Fiber& fiber) { makeReady(fiber); });
    m_taskInbox.drain([this](Task& task) { m_tasks.pushPrivate(task); });
    return !m_ready.empty() || !m_tasks.empty();
}

bool Worker::steal() noexcept {
    const size_t count = m_scheduler.workerCount();
    for (size_t step = 1; step < count; ++step) {
        const uint32_t stolen =
            m_tasks.stealFrom(m_scheduler.worker((m_index + step) % count).m_tasks);
        if (stolen == 0) continue;
        m_steals.add(stolen);
        if (stolen > 1) m_scheduler.wakeThief(*this);
        return true;
    }
    return false;
}

// A fiber that has woken one on another worker often gets an answer sooner than a sleep and a
// wake-up would take. Each spin in vain doubles the number of chances that are passed up.
bool Worker::spinForReply() noexcept {
    constexpr auto kPatience = std::chrono::microseconds(60);
    constexpr uint32_t kHighestPenalty = 256;
    constexpr int kLooksPerClockRead = 16;
    if (!std::exchange(m_expectsReply, false)) return false;
    if (m_spinsToSkip > 0) {
        --m_spinsToSkip;
        return false;
    }
    const auto limit = std::min(m_timedWaits.next().when(), m_now + kPatience);
    do {
        for (int look = 0; look < kLooksPerClockRead; ++look) {
            if (hasQueuedWork()) {
                m_spinPenalty = 0;
                return collectWork();
            }
            CpuRelax();
        }
    } while (Clock::now() < limit);
    m_spinsToSkip = m_spinPenalty = std::min(m_spinPenalty * 2 + 1, kHighestPenalty);
    return false;
}

SYLAR_HOT bool Worker::sleep() noexcept {
    m_sleeping = true;
    if (!m_alone) ++m_scheduler.m_sleepers;
    Deadline deadline =
        std::min({m_timedWaits.next(), m_source->nextDeadline(), m_stacks.trim(m_now)});
    if (!m_starved.empty()) deadline = std::min<Deadline>(deadline, m_starvedRetry);

    bool drained = false;
    if (hasMail() || m_scheduler.hasSharedTasks()) {
        deadline = Deadline::Immediate();
    } else if (m_scheduler.m_stopping && m_starved.empty()) {
        drained = m_scheduler.markDrained(*this);
    }
    const bool finished = m_scheduler.m_finished;
    if (!finished) {
        m_waits.add(1);
        m_source->wait(deadline);
    }

    m_sleeping = false;
    NoteWorkerAwake();
    if (!m_alone) --m_scheduler.m_sleepers;
    if (drained) m_scheduler.unmarkDrained(*this);
    // What comes next may be slower than what came before.
    constexpr uint32_t kStrideAfterSleep = 8;
    m_checkStride = std::min(m_checkStride, kStrideAfterSleep);
    m_nextClockCheck = m_switches + m_checkStride;
    return !finished;
}

SYLAR_HOT void Worker::handleEvents() noexcept {
    m_polledAt = m_now = Clock::now();
    m_source->dispatch(m_now);
    while (WheelEntry* expired = m_timedWaits.popExpired(m_now)) {
        Fiber& fiber = *static_cast<TimedWait*>(expired)->fiber;
        if (fiber.claimForTimeout()) makeReady(fiber);
    }
}

bool Worker::wake() noexcept {
    if (!m_sleeping.load() || !m_sleeping.exchange(false)) return false;
    m_wakeUps.fetch_add(1, std::memory_order_relaxed);
    m_source->tickle();
    return true;
}

SYLAR_HOT void Worker::submitPinned(Task::Owner&& task) noexcept {
    if (SYLAR_LIKELY(t_worker == this)) return m_tasks.pushPrivate(*task.release());
    const Scheduler::Visit visit(m_scheduler);
    m_taskInbox.push(*task.release());
    wake();
}

void Worker::submit(Task::Owner&& task) noexcept {
    if (m_alone) return submitPinned(std::move(task));
    const Scheduler::Visit visit(m_scheduler);
    m_tasks.pushShared(*task.release());
    if (t_worker != this && wake()) return;
    // The idle fiber is about to run the first task itself.
    if (t_worker != this || t_fiber || m_tasks.sharedCount() > 1) m_scheduler.wakeThief(*this);
}

std::string Worker::label() const {
    return fmt::format("worker {} of {:?} (thread {})", m_index, m_scheduler.getName(), threadId());
}

WorkerStats Worker::stats() const noexcept {
    const uint32_t taken = m_tasks.taken();
    return {.threadId = threadId(),
            .fibers = m_fiberCount,
            .queueDepth = uint64_t{m_ready.size()} + std::max<int32_t>(m_tasks.pushed() - taken, 0),
            .switches = m_switches,
            .waits = m_waits,
            .wakeUps = m_wakeUps.load(std::memory_order_relaxed),
            .steals = m_steals,
            .loopLag = m_loopLag,
            .maxLoopLag = m_maxLoopLag};
}

}  // namespace sylar::detail
