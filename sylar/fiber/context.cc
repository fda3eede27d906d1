#include "sylar/fiber/context.h"

#include <cxxabi.h>

#include <cerrno>
#include <cstdlib>

#include "sylar/base/backtrace.h"

#if SYLAR_TSAN
#include <sanitizer/tsan_interface.h>
#endif

// libc++abi exports this and does not declare it.
#ifdef _LIBCPPABI_VERSION
namespace __cxxabiv1 {
extern "C" void* __cxa_get_globals();
}
#endif

// Weak, so that a program built with AddressSanitizer gets its annotations from any build of ours.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fakeStack, const void* bottom,
                                                  size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fakeStack, const void** oldBottom,
                                                   size_t* oldSize);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, size_t size);
}

#if defined(__x86_64__) && defined(__ELF__)
// jump_fcontext is entered by a call and left by a jump, so the processor expects one return more
// than it gets. Entering it by a jump, and returning here, keeps calls and returns paired: fibers
// that parked along the same path then unwind it with every return predicted. It is passed in, for
// its symbol's name differs between versions of Boost.
asm(R"(
    .pushsection .text.sylar_balanced_jump, "ax", @progbits
    .globl sylar_balanced_jump
    .type sylar_balanced_jump, @function
sylar_balanced_jump:
    .cfi_startproc
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    lea 1f(%rip), %rax
    push %rax
    jmp *%rdx
1:  add $8, %rsp
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size sylar_balanced_jump, . - sylar_balanced_jump
    .popsection
)");
#endif

namespace sylar::detail {

namespace fcontext = boost::context::detail;

SYLAR_THREAD_LOCAL ContextThread t_contextThread = {};

namespace {

SYLAR_THREAD_LOCAL Context* t_departed = nullptr;
SYLAR_THREAD_LOCAL Registers t_discardedRegisters = nullptr;
#if SYLAR_TSAN
SYLAR_THREAD_LOCAL void* t_endedRaceDetectorFiber = nullptr;
#endif

bool HasAddressSanitizer() noexcept { return __sanitizer_start_switch_fiber != nullptr; }

struct Inspection {
    std::span<const void*> frames;
    size_t count = 0;
    char* callerFrame = nullptr;
};

// Runs on the suspended stack, as if called from where that stopped, and never returns there.
__attribute__((no_sanitize("address", "thread"))) fcontext::transfer_t InspectStack(
    fcontext::transfer_t visitor) {
    auto& inspection = *static_cast<Inspection*>(visitor.data);
    inspection.callerFrame = static_cast<char*>(__builtin_dwarf_cfa());
    inspection.count = CaptureBacktrace(inspection.frames, 1);
    fcontext::jump_fcontext(visitor.fctx, nullptr);
    std::abort();
}

__attribute__((no_sanitize("address", "thread"))) void CopyUnchecked(volatile char* to,
                                                                     const volatile char* from,
                                                                     size_t size) noexcept {
    for (size_t i = 0; i < size; ++i) to[i] = from[i];
}

}  // namespace

void Context::PrepareThread() noexcept {
    t_contextThread = {&errno, reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals()),
                       SYLAR_TSAN || HasAddressSanitizer()};
}

SYLAR_HOT void Context::start(const Stack& stack, char* top,
                              void (*entry)(fcontext::transfer_t)) noexcept {
    *this = {};
    m_stackBottom = stack.bottom;
    m_stackSize = stack.size;
    m_registers = fcontext::make_fcontext(top, top - stack.bottom, entry);
}

SYLAR_HOT void Context::ExitTo(Context& next) noexcept {
    *t_contextThread.exceptions = {};  // A longjmp out of a handler leaves some behind.
    const Jump jump{next.load(), &t_discardedRegisters};
    if (t_contextThread.annotated) JumpAnnotated(jump, nullptr, next);
    jump.perform();
    std::abort();
}

void Context::JumpAnnotated(Jump jump, Context* from, Context& to) noexcept {
    void* fakeStack = nullptr;
    t_departed = from;
    if (HasAddressSanitizer()) {
        __sanitizer_start_switch_fiber(from ? &fakeStack : nullptr, to.m_stackBottom,
                                       to.m_stackSize);
    }
#if SYLAR_TSAN
    (from ? from->m_raceDetectorFiber : t_endedRaceDetectorFiber) = __tsan_get_current_fiber();
    if (!to.m_raceDetectorFiber) to.m_raceDetectorFiber = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(to.m_raceDetectorFiber, 0);
#endif
    Jump::Land(fcontext::jump_fcontext(jump.to, jump.from));
    FinishAnnotatedSwitch(fakeStack);
}

// Not inlined: the caller may have moved to another thread, with other thread-locals.
[[gnu::noinline]] void Context::FinishAnnotatedSwitch(void* fakeStack) noexcept {
    if (HasAddressSanitizer()) {
        const void* bottom = nullptr;
        size_t size = 0;
        __sanitizer_finish_switch_fiber(fakeStack, &bottom, &size);
        if (Context* departed = t_departed) {
            // This is how a thread's own context learns the bounds of its stack.
            departed->m_stackBottom = bottom;
            departed->m_stackSize = size;
        } else {
            // The frames that never return would leave their red zones to the stack's next user.
            __asan_unpoison_memory_region(bottom, size);
        }
    }
#if SYLAR_TSAN
    if (void* ended = std::exchange(t_endedRaceDetectorFiber, nullptr)) __tsan_destroy_fiber(ended);
#endif
}

size_t Context::backtrace(std::span<const void*> frames) noexcept {
    if (!m_registers) return 0;
    // The visit overwrites the saved registers, which lie just below the suspended frame.
    constexpr size_t kMostSavedBytes = 256;
    char saved[kMostSavedBytes];
    char* const registers = static_cast<char*>(m_registers);
    const char* const top = static_cast<const char*>(m_stackBottom) + m_stackSize;
    CopyUnchecked(saved, registers, std::min<size_t>(sizeof saved, top - registers));
    Inspection inspection{frames};
    fcontext::ontop_fcontext(m_registers, &inspection, InspectStack);
    CopyUnchecked(registers, saved, inspection.callerFrame - registers);
    return inspection.count;
}

}  // namespace sylar::detail
