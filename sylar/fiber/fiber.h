#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sylar/base/parker.h"
#include "sylar/fiber/context.h"

namespace sylar {

class Fiber;

namespace detail {

class ReadyQueue;
class Task;
class Worker;

/// Stands for whatever runs on this thread while no fiber does.
extern SYLAR_THREAD_LOCAL Fiber* t_threadFiber;

/// Called once, on this thread, just before the running fiber is switched out. The hooks use it
/// to publish the pthread locks that the fiber holds. It must not wait.
extern SYLAR_THREAD_LOCAL void (*t_beforeSwitch)(Fiber& leaving) noexcept;

/// Logs the exception being handled, which escaped from the body of the running fiber.
void LogEscapedException() noexcept;

/// Thrown out of a yield, to unwind a fiber that was destroyed half-way.
struct FiberUnwind {};

}  // namespace detail

/// A function with its own guarded stack, errno, exception state and floating-point mode.
///
/// Most programs never make one: `Scheduler::schedule` and `spawn` run callbacks on pooled fibers.
/// A Fiber made by hand is either given to a scheduler or driven with `swapIn`. It must be owned
/// by a `Fiber::ptr`.
class Fiber final : public Parker,
                    public detail::ListNode<>,
                    public std::enable_shared_from_this<Fiber> {
public:
    using ptr = std::shared_ptr<Fiber>;

    enum State : uint8_t { INIT, HOLD, EXEC, TERM, READY, EXCEPT };

    /// A `stackSize` of 0 means `fiber.stack_size`. The last argument changes nothing, since a
    /// fiber always returns to whoever resumed it. Throws `std::system_error` if there is no stack.
    explicit Fiber(std::function<void()> body, size_t stackSize = 0, bool useCaller = false);

    /// Unwinds a body that is suspended in a yield, by throwing from that yield.
    ~Fiber();

    /// Gives a fiber that has ended, or never started, a new body on the same stack.
    void reset(std::function<void()> body);

    /// Runs a fiber that no scheduler owns until it yields or ends. If the caller is a scheduled
    /// fiber, a wait inside parks both; otherwise it blocks the thread.
    void swapIn();
    void call() { swapIn(); }

    /// Yields, as `YieldToHold` does. Only the fiber itself may call these.
    void swapOut() { YieldToHold(); }
    void back() { YieldToHold(); }

    uint64_t getId() const noexcept { return m_fiberId; }

    /// A fiber that is parked in a wait is in HOLD. Any thread may call this.
    State getState() const noexcept { return m_status.load(std::memory_order_acquire); }

    /// The name shown in dumps and overflow reports. Set it before the start, or from the fiber.
    std::string_view getName() const noexcept { return m_name ? *m_name : std::string_view(); }
    void setName(std::string name);

    /// The calling fiber; outside one, an object with id 0 that stands for the thread.
    static ptr GetThis();
    static uint64_t GetFiberId() noexcept { return sylar::GetFiberId(); }

    /// How many fibers exist in the process.
    static uint64_t TotalFibers() noexcept;

    /// Lets everything else that is ready on this worker run first. In a fiber driven by `swapIn`
    /// it returns to the caller. Outside a fiber it does nothing.
    [[gnu::always_inline]] static void YieldToReady() { PrepareYield().perform(); }

    /// Suspends the calling fiber until it is scheduled or swapped in again. Its scheduler's
    /// `stop` waits for it, unless the last `Fiber::ptr` to it goes, which unwinds it.
    static void YieldToHold();

    /// Counts a call that could have waited and did not. Every so many of them the calling fiber
    /// yields, so that a socket that is always ready cannot starve the others.
    static void SpendBudget() noexcept {
        auto* self = static_cast<Fiber*>(detail::RunningFiber());
        if (self && SYLAR_UNLIKELY(--self->m_budget == 0)) self->yieldForFairness();
    }

    /// Internal. A word that belongs to the hooks. It is 0 when a task starts.
    uintptr_t& hookState() noexcept { return m_hookState; }

    /// Internal. The running fiber, or the one that stands for a thread that has run fibers.
    static Fiber& Current() noexcept {
        return detail::t_fiber ? *static_cast<Fiber*>(detail::t_fiber) : *detail::t_threadFiber;
    }

    /// Internal.
    const detail::Stack& stack() const noexcept { return m_stack; }

    void resume() noexcept override;

private:
    friend class detail::ReadyQueue;
    friend class detail::Worker;
    friend struct detail::DebuggerLayout;

    static constexpr uint8_t kBudget = 32;

    Fiber() noexcept;                                     // Stands for a thread's own stack.
    explicit Fiber(const detail::Stack& stack) noexcept;  // Lives on top of `stack`.

    static Fiber& CurrentOnAnyThread();
    static uint64_t NextId() noexcept;
    [[noreturn]] static void RunBody() noexcept;

    void setState(State state) noexcept { m_status.store(state, std::memory_order_release); }
    void returnToResumer(State state);
    ptr share();

    /// Makes this the running fiber, as far as the thread's bookkeeping goes.
    void enter() noexcept {
        detail::t_fiber = m_standsForThread ? nullptr : this;
        setState(EXEC);
    }

    void announceSwitch() noexcept {
        if (SYLAR_UNLIKELY(detail::t_beforeSwitch)) {
            std::exchange(detail::t_beforeSwitch, nullptr)(*this);
        }
    }

    template <class Body>
    static State RunAndCatch(Body body) noexcept {
        try {
            body();
            return TERM;
        } catch (const detail::FiberUnwind&) {
            return EXCEPT;
        } catch (...) {
            detail::LogEscapedException();
            return EXCEPT;
        }
    }

    [[nodiscard, gnu::always_inline]] detail::Jump switchTo(Fiber& next) noexcept {
        announceSwitch();
        next.enter();
        return m_context.switchTo(next.m_context);
    }

    // These need the run queue, so the scheduler defines them.
    static detail::Jump PrepareYield();
    detail::Jump prepareAnyYield();
    void suspend(Deadline deadline) noexcept override;
    void failedAtOnce() noexcept override { SpendBudget(); }
    void yieldForFairness() noexcept;
    void holdOnWorker();
    void unwind() noexcept;
    [[noreturn]] void finish(State ending) noexcept;

    detail::Stack m_stack;

    // What a switch touches fills one cache line.
    alignas(64) Fiber* m_nextReady = nullptr;
    Fiber* m_resumer = nullptr;  // Who called swapIn.
    uint32_t m_tasksAhead = 0;   // See TaskQueue.
    std::atomic<State> m_status{INIT};
    uint8_t m_budget = kBudget;
    const bool m_standsForThread = false;
    Clock::time_point m_parkedAt;
    detail::Task* m_task = nullptr;  // The first that it runs.
    detail::Context m_context;

    uint32_t m_earlySchedules = 0;  // How often it was scheduled before it got to YieldToHold.
    bool m_held = false;            // In YieldToHold, as opposed to a wait.
    bool m_unwinding = false;
    bool m_embedded = false;
    uintptr_t m_hookState = 0;
    ptr m_self;  // The scheduler's reference. A pooled fiber has none until someone asks for it.
    std::unique_ptr<std::string> m_name;
    std::function<void()> m_body;
};

}  // namespace sylar
