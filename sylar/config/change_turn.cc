#include "sylar/config/change_turn.h"

#include "sylar/base/wait_queue.h"

namespace sylar::detail {
namespace {

struct TurnWaiter : Waiter {
    const Parker* task = &Parker::OfTask();
};

constinit Spinlock g_turnLock;
constinit const Parker* g_turnHolder = nullptr;  // Guarded by g_turnLock.
constinit WaitQueue g_turnWaiters;               // Guarded by g_turnLock.

}  // namespace

ConfigChangeTurn::ConfigChangeTurn() noexcept {
    TurnWaiter waiter;
    Spinlock::Lock lock(g_turnLock);
    if (!g_turnHolder) {
        g_turnHolder = waiter.task;
    } else if (g_turnHolder == waiter.task) {
        m_nested = true;
    } else {
        g_turnWaiters.wait(waiter, lock, "config change", Deadline::Never(), Interruptible::no);
    }
}

ConfigChangeTurn::~ConfigChangeTurn() {
    if (m_nested) return;
    WakeList woken;
    const Spinlock::Lock lock(g_turnLock);
    const auto* next = static_cast<TurnWaiter*>(g_turnWaiters.claimFirst(woken));
    g_turnHolder = next ? next->task : nullptr;
}

}  // namespace sylar::detail
