#include "sylar/hook/gate.h"

#include <unistd.h>

#include "sylar/fiber/fiber.h"
#include "sylar/hook/control.h"
#include "sylar/hook/wait_table.h"
#include "sylar/io/hook_fault.h"

namespace sylar {

SYLAR_THREAD_LOCAL uint8_t detail::t_bypass = 0;
SYLAR_THREAD_LOCAL uint32_t detail::t_signalHandlers = 0;
std::atomic<uint32_t> detail::g_hooksOffScopes{0};

namespace {

SYLAR_THREAD_LOCAL pid_t t_parentOfBareChild = 0;

Fiber* CallingFiber() noexcept { return static_cast<Fiber*>(detail::t_fiber); }

}  // namespace

void detail::ExpectBareChild() noexcept {
    if (InBareChild()) return;
    t_parentOfBareChild = getpid();
    t_bypass |= kMayBeBareChild;
}

bool detail::ConfirmBareChild() noexcept {
    if (getpid() != t_parentOfBareChild) return true;
    t_bypass &= ~kMayBeBareChild;
    return false;
}

bool detail::IsBypassed() noexcept { return InBareChild() || !is_hook_enable(); }

void detail::PublishBeforeBlocking() noexcept {
    if (t_signalHandlers == 0 && !Site::IsOpenOnThread() && !InBareChild()) t_heldLocks.publish();
}

void set_hook_enable(bool enabled) noexcept {
    detail::t_bypass &= ~detail::kThreadHooksOff;
    if (!enabled) detail::t_bypass |= detail::kThreadHooksOff;
}

bool is_hook_enable() noexcept {
    if (detail::t_bypass & detail::kThreadHooksOff || detail::g_hiddenHook) return false;
    return !CallingFiber() || CallingFiber()->hookState() == 0;
}

HooksOffScope::HooksOffScope() noexcept : m_fiber(CallingFiber()) {
    if (!m_fiber) return;
    ++m_fiber->hookState();
    detail::g_hooksOffScopes.fetch_add(1, std::memory_order_relaxed);
}

HooksOffScope::~HooksOffScope() {
    if (!m_fiber) return;
    --m_fiber->hookState();
    detail::g_hooksOffScopes.fetch_sub(1, std::memory_order_relaxed);
}

}  // namespace sylar
