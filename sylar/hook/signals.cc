// Signal handlers. One that has interrupted a fiber runs on its stack, at any point in its work, so
// nothing inside it may switch fibers. Each is therefore entered through a function of ours.
#include <csetjmp>
#include <csignal>

#include "sylar/hook/gate.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

using InfoHandler = void (*)(int, siginfo_t*, void*);

std::atomic<sighandler_t> g_plainHandlers[NSIG];
std::atomic<InfoHandler> g_infoHandlers[NSIG];

class HandlerScope {
public:
    HandlerScope() noexcept {
        ++t_threadBlocking;
        ++t_signalHandlers;
    }
    HandlerScope(const HandlerScope&) = delete;
    HandlerScope& operator=(const HandlerScope&) = delete;
    ~HandlerScope() {
        if (t_signalHandlers == 0) return;  // A jump has ended them all.
        --t_signalHandlers;
        --t_threadBlocking;
    }

    /// For a jump, which is taken to leave every handler that is running.
    static void EndAll() noexcept { t_threadBlocking -= std::exchange(t_signalHandlers, 0); }
};

void RunPlainHandler(int number) {
    const HandlerScope scope;
    g_plainHandlers[number].load()(number);
}

void RunInfoHandler(int number, siginfo_t* info, void* context) {
    const HandlerScope scope;
    g_infoHandlers[number].load()(number, info, context);
}

/// One change of a signal's handler, which hides our entries from the program in both directions.
class HandlerChange {
public:
    explicit HandlerChange(int number) noexcept
        : m_number(number > 0 && number < NSIG ? number : 0) {}

    void wrap(struct sigaction& action) const noexcept {
        const bool isFunction = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
                                action.sa_handler != SIG_ERR;
        const bool isOurs =
            action.sa_handler == RunPlainHandler || action.sa_sigaction == RunInfoHandler;
        if (!isFunction || isOurs || InBareChild()) return;
        if (action.sa_flags & SA_SIGINFO) {
            g_infoHandlers[m_number] = std::exchange(action.sa_sigaction, RunInfoHandler);
        } else {
            g_plainHandlers[m_number] = std::exchange(action.sa_handler, RunPlainHandler);
        }
    }

    void unwrap(struct sigaction& action) const noexcept {
        if (action.sa_handler == RunPlainHandler) action.sa_handler = m_plainBefore;
        if (action.sa_sigaction == RunInfoHandler) action.sa_sigaction = m_infoBefore;
    }

private:
    const int m_number;
    const sighandler_t m_plainBefore = g_plainHandlers[m_number];
    const InfoHandler m_infoBefore = g_infoHandlers[m_number];
};

sighandler_t SetHandler(sighandler_t (*set)(int, sighandler_t), int number, sighandler_t handler) {
    const HandlerChange change(number);
    struct sigaction action {};
    action.sa_handler = handler;
    change.wrap(action);
    action.sa_handler = set(number, action.sa_handler);
    change.unwrap(action);
    return action.sa_handler;
}

[[noreturn]] void JumpOut(void (*jump)(sigjmp_buf, int), sigjmp_buf target, int value) {
    HandlerScope::EndAll();
    jump(target, value);
    __builtin_unreachable();
}

}  // namespace

extern "C" {

int sigaction(int number, const struct sigaction* action, struct sigaction* previous) noexcept {
    const HandlerChange change(number);
    struct sigaction wrapped {};
    if (action) change.wrap(wrapped = *action);
    if (SYLAR_LIBC(sigaction)(number, action ? &wrapped : nullptr, previous) != 0) return -1;
    if (previous) change.unwrap(*previous);
    return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
    return SetHandler(SYLAR_LIBC(signal), number, handler);
}

// What `signal` becomes in strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
    return SetHandler(SYLAR_LIBC(__sysv_signal), number, handler);
}

void longjmp(jmp_buf target, int value) noexcept { JumpOut(SYLAR_LIBC(longjmp), target, value); }

void _longjmp(jmp_buf target, int value) noexcept { JumpOut(SYLAR_LIBC(_longjmp), target, value); }

void siglongjmp(sigjmp_buf target, int value) noexcept {
    JumpOut(SYLAR_LIBC(siglongjmp), target, value);
}

[[noreturn]] void __longjmp_chk(sigjmp_buf target, int value) noexcept {
    JumpOut(SYLAR_LIBC(__longjmp_chk), target, value);
}

}  // extern "C"
