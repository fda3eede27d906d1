// Internal. A place where execution can be suspended, with the thread state that belongs to it:
// errno, the exceptions in flight and the floating-point mode.
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "sylar/base/compiler.h"
#include "sylar/fiber/float_mode.h"
#include "sylar/fiber/stack.h"

namespace sylar::detail {

using Registers = boost::context::detail::fcontext_t;

extern "C" boost::context::detail::transfer_t sylar_balanced_jump(
    Registers to, void* data, decltype(boost::context::detail::jump_fcontext)* jump);

/// The last step of a switch. It is separate, and inline, because the jump leaves the processor's
/// return predictions one call out of step: each function around it would return slowly.
struct Jump {
    Registers to = nullptr;  // Null when there is nothing left to do.
    Registers* from = nullptr;

    [[gnu::always_inline]] void perform() const noexcept {
        if (to) Land(boost::context::detail::jump_fcontext(to, from));
    }

    /// For a jump under several calls, which keeps the predictions in step where it can.
    [[gnu::always_inline]] void performNested() const noexcept {
#if defined(__x86_64__) && defined(__ELF__)
        if (to) Land(sylar_balanced_jump(to, from, boost::context::detail::jump_fcontext));
#else
        perform();
#endif
    }

    /// The first thing that runs after a jump: it stores the registers of the side that left.
    [[gnu::always_inline]] static void Land(boost::context::detail::transfer_t arrival) noexcept {
        *static_cast<Registers*>(arrival.data) = arrival.fctx;
    }
};

/// The Itanium C++ ABI's `__cxa_eh_globals`.
struct ExceptionState {
    void* caught = nullptr;
    unsigned uncaught = 0;
};

/// Leaves `from` empty, as `to` must be. There is seldom anything to move, and stores are dear.
[[gnu::always_inline]] inline void MoveExceptions(ExceptionState& from,
                                                  ExceptionState& to) noexcept {
    if (SYLAR_UNLIKELY(reinterpret_cast<uintptr_t>(from.caught) | from.uncaught)) {
        to = std::exchange(from, {});
    }
}

/// Where this thread keeps the state that contexts swap.
struct ContextThread {
    int* errorNumber;
    ExceptionState* exceptions;
    bool annotated;  // A sanitizer must be told of every switch.
};
extern SYLAR_THREAD_LOCAL ContextThread t_contextThread;

class Context {
public:
    /// Must be called on a thread before its first switch.
    static void PrepareThread() noexcept;

    /// Makes this a context that will call `Entry` on `stack`, below `top`. It must not return.
    template <void (*Entry)()>
    void start(const Stack& stack, char* top) noexcept {
        start(stack, top, [](boost::context::detail::transfer_t arrival) {
            Jump::Land(arrival);
            if (SYLAR_UNLIKELY(t_contextThread.annotated)) FinishAnnotatedSwitch(nullptr);
            Entry();
        });
    }

    /// Swaps the thread's state from this context, which is running, to `next`.
    [[nodiscard, gnu::always_inline]] Jump switchTo(Context& next) noexcept {
        const Jump jump = switchUnannotated(next);
        if (SYLAR_LIKELY(!t_contextThread.annotated)) return jump;
        JumpAnnotated(jump, this, next);
        return {};
    }

    /// As `switchTo`, for a caller who knows that no sanitizer must be told.
    [[nodiscard, gnu::always_inline]] Jump switchUnannotated(Context& next) noexcept {
        const ContextThread& thread = t_contextThread;
        m_errno = *thread.errorNumber;
        MoveExceptions(*thread.exceptions, m_exceptions);
#if defined(__aarch64__)
        m_floatMode = FloatMode();
#endif
        return {next.load(), &m_registers};
    }

    /// Leaves the running context for good. It may have been destroyed already.
    [[noreturn]] static void ExitTo(Context& next) noexcept;

    /// Unwinds a suspended context without running it. Only its thread may call this, from a
    /// signal handler too. Returns 0 while the context is running or half-way through a switch.
    size_t backtrace(std::span<const void*> frames) noexcept;

    /// Starts to load what a switch to this context will read. GCC drops a call to a function that
    /// only prefetches, unless it is inlined first.
    [[gnu::always_inline]] void prefetch() const noexcept {
        constexpr int kCacheLine = 64;
        for (int line = 0; line < 2; ++line) {
            __builtin_prefetch(static_cast<const char*>(m_registers) + line * kCacheLine);
        }
    }

private:
    friend struct DebuggerLayout;

    void start(const Stack& stack, char* top,
               void (*entry)(boost::context::detail::transfer_t)) noexcept;

    [[gnu::always_inline]] Registers load() noexcept {
        *t_contextThread.errorNumber = m_errno;
        MoveExceptions(m_exceptions, *t_contextThread.exceptions);
#if defined(__aarch64__)
        m_floatMode.restore();
#endif
        return std::exchange(m_registers, nullptr);
    }

    static void JumpAnnotated(Jump jump, Context* from, Context& to) noexcept;
    static void FinishAnnotatedSwitch(void* fakeStack) noexcept;

    Registers m_registers = nullptr;
    [[no_unique_address]] ExceptionState m_exceptions;  // errno fits in its padding.
    int m_errno = 0;
#if defined(__aarch64__)
    FloatMode m_floatMode;  // Boost.Context saves the mode on x86 only.
#endif

    // For the sanitizers.
    const void* m_stackBottom = nullptr;
    size_t m_stackSize = 0;
    void* m_raceDetectorFiber = nullptr;
};

}  // namespace sylar::detail
