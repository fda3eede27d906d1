// The part of a worker that runs on fibers: choosing who is next, and the Fiber calls that need it.
#include <cstdlib>

#include "sylar/base/assertion.h"
#include "sylar/scheduler/worker.h"

namespace sylar {
namespace detail {

SYLAR_THREAD_LOCAL Worker* t_worker = nullptr;

/// Counts a turn on the worker. Returns false if the idle fiber must have it.
inline bool Worker::countTurn() noexcept {
    return SYLAR_LIKELY(m_switches.add(1) < m_nextClockCheck) || !idleIsDue();
}

// A clock read costs several switches, so the stride between reads follows the length of a turn.
[[gnu::noinline]] bool Worker::idleIsDue() noexcept {
    constexpr uint32_t kLongestStride = 64;
    const auto now = Clock::now();
    const auto elapsed = now - std::exchange(m_now, now);
    if (elapsed < kPollInterval / 4) {
        m_checkStride = std::min(m_checkStride * 2, kLongestStride);
    } else if (elapsed > kPollInterval) {
        m_checkStride = 1;
    }
    m_nextClockCheck = m_switches + m_checkStride;
    return now - m_polledAt >= kPollInterval || hasMail();
}

[[gnu::always_inline]] inline Task* Worker::takeTask() noexcept {
    if (m_tasks.empty()) return nullptr;
    const Fiber* first = m_ready.front();
    return first && m_tasks.hasServed(first->m_tasksAhead) ? nullptr : m_tasks.pop();
}

[[gnu::always_inline]] inline Fiber& Worker::pickAmongReady() noexcept {
    return m_ready.empty() ? m_idle : m_ready.pop();
}

[[gnu::always_inline]] inline Fiber& Worker::pickNext() noexcept {
    if (!countTurn()) return m_idle;
    if (Task* task = takeTask()) return fiberFor(*task);
    return pickAmongReady();
}

SYLAR_HOT Fiber& Worker::pickFromIdle() noexcept {
    m_switches.add(1);
    if (Task* task = takeTask()) return fiberFor(*task);
    return pickAmongReady();
}

// Mapping a stack can fail and report, which is not work for some other fiber's stack.
SYLAR_HOT [[gnu::noinline]] Fiber& Worker::fiberFor(Task& task) noexcept {
    Stack stack;
    if (m_stacks.take(task.stackSize(), stack)) return startFiber(stack, task);
    m_needsStack = &task;
    return m_idle;
}

SYLAR_HOT Fiber& Worker::startFiber(const Stack& stack, Task& task) noexcept {
    char* const top = stack.top() - sizeof(Fiber);
    Fiber& fiber = *new (top) Fiber(stack);
    fiber.m_task = &task;
    fiber.m_tasksAhead = m_tasks.taken();
    fiber.m_context.start<RunTasks>(stack, top);
    enroll(fiber);
    return fiber;
}

SYLAR_HOT void Worker::RunTasks() noexcept {
    Fiber& self = Fiber::Current();
    for (Task* task = self.m_task;;) {
        self.m_fiberId = Fiber::NextId();
        self.m_budget = Fiber::kBudget;
        self.m_hookState = 0;
        if (SYLAR_UNLIKELY(task->options)) {
            if (!task->options->name.empty()) self.setName(std::move(task->options->name));
        }
        self.m_worker.load(std::memory_order_relaxed)->m_floatMode.restore();
        const Fiber::State ending = Fiber::RunAndCatch([&] { task->run(); });
        self.endTask();
        // The task may have moved to another thread, whose thread-locals these must be.
        task = NextTaskFor(self, *task, ending);
    }
}

SYLAR_HOT [[gnu::noinline]] Task* Worker::NextTaskFor(Fiber& self, Task& ended,
                                                      Fiber::State ending) noexcept {
    Task::Recycle()(&ended);
    // Someone has a pointer to this fiber and may look at it, so it cannot become another.
    if (SYLAR_UNLIKELY(self.m_self || self.m_resumer)) self.finish(ending);
    Worker* worker = t_worker;
    // A forked child whose task has returned has lost its only thread.
    if (SYLAR_UNLIKELY(!worker)) std::exit(0);
    self.announceSwitch();
    if (SYLAR_UNLIKELY(self.m_name)) self.setName({});

    if (!worker->countTurn()) worker->retire(self, worker->m_idle);
    Task* task = worker->takeTask();
    if (!task) worker->retire(self, worker->pickAmongReady());
    if (SYLAR_UNLIKELY(StackSizeFor(task->stackSize()) != self.m_stack.size)) {
        worker->retire(self, worker->fiberFor(*task));
    }
    return task;
}

SYLAR_HOT void Worker::retire(Fiber& self, Fiber& next) noexcept {
    const Stack stack = self.m_stack;
    dismiss(self);
    self.setState(Fiber::TERM);
    next.enter();
    self.~Fiber();
    m_stacks.put(stack);
    Context::ExitTo(next.m_context);
}

[[gnu::always_inline]] inline Jump Worker::switchAway(Fiber& self) noexcept {
    Fiber& next = pickNext();
    if (SYLAR_LIKELY(&next != &self)) return self.switchTo(next);
    self.setState(Fiber::EXEC);
    return {};
}

void Worker::depart(const Departure& departure) noexcept {
    m_departure = departure;
    departure.fiber->m_parkedAt = m_now;
    departure.fiber->switchTo(m_idle).perform();
}

void Worker::moveRunningFiber(Worker& destination) {
    Fiber& self = Fiber::Current();
    self.setState(Fiber::READY);
    depart({.fiber = &self, .kind = Departure::Kind::move, .destination = &destination});
}

void Worker::post(Fiber& fiber) noexcept {
    const Scheduler::Visit visit(m_scheduler);
    m_wokenInbox.push(fiber);
    wake();
}

SYLAR_HOT void Worker::enroll(Fiber& fiber) noexcept {
    fiber.m_worker.store(this, std::memory_order_release);
    fiber.m_canPark = true;
    const Spinlock::Lock lock(m_fibersLock);
    m_fibers.pushBack(fiber);
    m_fiberCount.add(1);
}

SYLAR_HOT void Worker::dismiss(Fiber& fiber) noexcept {
    const Spinlock::Lock lock(m_fibersLock);
    m_fibers.remove(fiber);
    m_fiberCount.add(-1);
}

void Worker::transfer(Fiber& fiber, Worker& destination) noexcept {
    const Scheduler::Visit visit(destination.m_scheduler);
    dismiss(fiber);
    destination.enroll(fiber);
    destination.post(fiber);
}

void Worker::Admit(Fiber::ptr fiber, Worker* destination) {
    Worker& here = *t_worker;
    Worker* owner = nullptr;
    if (fiber->m_worker.compare_exchange_strong(owner, &here)) {
        const Fiber::State state = fiber->getState();
        if (state == Fiber::TERM || state == Fiber::EXCEPT) {
            fiber->m_worker = nullptr;
            return;
        }
        SYLAR_ASSERT2(!fiber->m_resumer, "a fiber was scheduled while swapIn was running it");
        here.enroll(*fiber);
    } else if (owner != &here) {
        return owner->submitPinned(Task::Make(
            [fiber = std::move(fiber), destination]() mutable { Admit(fiber, destination); }));
    } else if (!std::exchange(fiber->m_held, false)) {
        ++fiber->m_earlySchedules;
        return;
    }

    Fiber& admitted = *fiber;
    admitted.m_self = std::move(fiber);
    if (destination && destination != &here) return here.transfer(admitted, *destination);
    // It has waited its turn already, as this task.
    admitted.m_tasksAhead = here.m_tasks.taken();
    here.m_ready.pushFront(admitted);
}

}  // namespace detail

using detail::Worker;

SYLAR_HOT void Fiber::resume() noexcept {
    Worker* owner = m_worker.load(std::memory_order_relaxed);
    Worker* here = detail::t_worker;
    // In a signal handler the run queue may be half-way through a change.
    if (SYLAR_LIKELY(owner == here && !detail::t_threadBlocking)) return owner->makeReady(*this);
    if (here && owner != here && !detail::t_threadBlocking) here->m_expectsReply = true;
    owner->post(*this);
}

SYLAR_HOT void Fiber::suspend(Deadline deadline) noexcept {
    Worker& worker = *m_worker.load(std::memory_order_relaxed);
    m_budget = kBudget;
    m_parkedAt = worker.m_now;
    setState(HOLD);
    if (deadline.isNever()) return worker.switchAway(*this).performNested();

    Worker::TimedWait wait;
    wait.fiber = this;
    worker.m_timedWaits.add(wait, deadline);
    worker.switchAway(*this).performNested();
    if (wait.linked()) worker.m_timedWaits.remove(wait);
}

// The usual yield only turns the ready queue. It calls nothing, and so saves no registers; what it
// costs is mostly its stores.
detail::Jump Fiber::PrepareYield() {
    auto* self = static_cast<Fiber*>(detail::t_fiber);
    if (SYLAR_UNLIKELY(!self || detail::t_threadBlocking)) return {};
    if (SYLAR_UNLIKELY(self->m_resumer) || SYLAR_UNLIKELY(detail::t_beforeSwitch) ||
        SYLAR_UNLIKELY(detail::t_contextThread.annotated)) {
        return self->prepareAnyYield();
    }
    Worker& worker = *detail::t_worker;
    const uint64_t turn = worker.m_switches + 1;
    // The tasks that were ahead of a running fiber have been taken, so only newer ones can wait.
    if (SYLAR_UNLIKELY(self->m_tasksAhead != worker.m_tasks.pushed()) ||
        SYLAR_UNLIKELY(turn >= worker.m_nextClockCheck) || SYLAR_UNLIKELY(worker.m_ready.empty())) {
        return self->prepareAnyYield();
    }
    Fiber& next = worker.m_ready.rotate(*self);
    worker.m_switches.set(turn);
    self->setState(READY);
    detail::t_fiber = &next;
    next.setState(EXEC);
    return self->m_context.switchUnannotated(next.m_context);
}

[[gnu::noinline]] detail::Jump Fiber::prepareAnyYield() {
    if (m_resumer) {
        returnToResumer(READY);
        return {};
    }
    Worker& worker = *m_worker.load(std::memory_order_relaxed);
    setState(READY);
    worker.makeReady(*this);
    return worker.switchAway(*this);
}

void Fiber::yieldForFairness() noexcept {
    m_budget = kBudget;
    if (!m_canPark || detail::t_threadBlocking) return;
    Worker& worker = *m_worker.load(std::memory_order_relaxed);
    worker.m_nextClockCheck = 0;
    setState(READY);
    worker.makeReady(*this);
    worker.switchAway(*this).performNested();
}

void Fiber::holdOnWorker() {
    if (m_earlySchedules > 0) {
        --m_earlySchedules;
        return yieldForFairness();
    }
    share();
    m_held = true;
    setState(HOLD);
    m_worker.load()->depart({.fiber = this, .kind = Worker::Departure::Kind::hold});
    if (m_unwinding && std::uncaught_exceptions() == 0) throw detail::FiberUnwind();
}

void Fiber::unwind() noexcept {
    if (Worker* worker = m_worker.exchange(nullptr)) {
        const Scheduler::Visit visit(worker->m_scheduler);
        worker->dismiss(*this);
        worker->wake();
    }
    m_unwinding = true;
    if (detail::t_fiber) return swapIn();
    // The thread's own Fiber is a thread-local, and this may be a static destructor.
    Fiber thread;
    Fiber* const outer = std::exchange(detail::t_threadFiber, &thread);
    detail::Context::PrepareThread();
    swapIn();
    detail::t_threadFiber = outer;
}

void Fiber::finish(State ending) noexcept {
    announceSwitch();
    Fiber* next = m_resumer;
    if (next) {
        setState(ending);
    } else {
        Worker& worker = *m_worker.load();
        worker.m_departure = {this, Worker::Departure::Kind::end, ending};
        next = &worker.m_idle;
    }
    next->enter();
    detail::Context::ExitTo(next->m_context);
}

}  // namespace sylar
