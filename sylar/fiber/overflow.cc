#include "sylar/fiber/overflow.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "sylar/base/assertion.h"
#include "sylar/base/spinlock.h"
#include "sylar/fiber/fiber.h"

namespace sylar::detail {
namespace {

// A fault in a guard is SIGSEGV on Linux, and SIGBUS on some other systems.
struct FaultSignal {
    int number;
    struct sigaction previous;
};
FaultSignal g_faultSignals[] = {{SIGSEGV, {}}, {SIGBUS, {}}};

void DieBy(int number) noexcept {
    std::signal(number, SIG_DFL);
    std::raise(number);  // Delivered when the handler returns, so the core shows the fault.
}

void ReportOverflow(const Fiber& fiber) noexcept {
    FlushBeforeDying();
    char text[512];
    const std::string_view name = fiber.getName();
    const auto end = fmt::format_to_n(
        text, sizeof text,
        "stack overflow in fiber {} \"{}\": its stack has {} bytes; raise fiber.stack_size, or "
        "give this fiber its own stack size\n",
        fiber.getId(), name.empty() ? "unnamed" : name.substr(0, 256), fiber.stack().size);
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text, end.out - text);
}

void OnFault(int number, siginfo_t* info, void* context) {
    if (const auto* fiber = static_cast<const Fiber*>(t_fiber)) {
        const auto below = reinterpret_cast<uintptr_t>(fiber->stack().bottom) -
                           reinterpret_cast<uintptr_t>(info->si_addr);
        if (info->si_code > 0 && below - 1 < kStackGuardSize) {
            const ThreadBlockingScope blocking;
            ReportOverflow(*fiber);
            return DieBy(number);
        }
    }
    const struct sigaction previous = g_faultSignals[number == SIGSEGV ? 0 : 1].previous;
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
        const ThreadBlockingScope blocking;
        FlushBeforeDying();
        return DieBy(number);
    }
    if (previous.sa_flags & SA_RESETHAND) std::signal(number, SIG_DFL);
    if (previous.sa_flags & SA_SIGINFO) return previous.sa_sigaction(number, info, context);
    previous.sa_handler(number);
}

// Only once: a handler installed later may call ours, and taking over again would make a loop.
void InstallFaultHandler() noexcept {
    static std::atomic<bool> installed{false};
    if (installed.exchange(true)) return;
    struct sigaction action {};
    action.sa_sigaction = OnFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (FaultSignal& fault : g_faultSignals) sigaction(fault.number, &action, &fault.previous);
}

class SignalStack {
public:
    SignalStack() {
        stack_t present{};
        if (sigaltstack(nullptr, &present) != 0 || !(present.ss_flags & SS_DISABLE)) return;
        constexpr size_t kSize = size_t{256} << 10;
        m_stack = AllocateStack(kSize);
        present = {};
        present.ss_sp = m_stack.bottom;
        present.ss_size = m_stack.size;
        sigaltstack(&present, nullptr);
    }
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;

    ~SignalStack() {
        stack_t none{};
        none.ss_flags = SS_DISABLE;
        if (m_stack.bottom && sigaltstack(&none, nullptr) == 0) ReleaseStack(m_stack);
    }

private:
    Stack m_stack;
};

}  // namespace

void ReportOverflowsOnThisThread() {
    thread_local const SignalStack signalStack;
    InstallFaultHandler();
}

}  // namespace sylar::detail
