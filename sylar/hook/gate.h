// Internal. The question that each hook asks first: park the fiber, or go to libc?
#pragma once

#include <atomic>

#include "sylar/base/parker.h"
#include "sylar/hook/held_locks.h"
#include "sylar/hook/libc.h"
#include "sylar/io/calls.h"
#include "sylar/io/reactor.h"

namespace sylar::detail {

/// Reasons for a thread to take a closer look. Nearly always there is none.
enum Bypass : uint8_t {
    kThreadHooksOff = 1,
    kMayBeBareChild = 2,  // The thread has made a child that no fork handler was told of.
};
extern SYLAR_THREAD_LOCAL uint8_t t_bypass;

/// How many signal handlers are running on this thread. Each also counts in `t_threadBlocking`.
extern SYLAR_THREAD_LOCAL uint32_t t_signalHandlers;

/// How many HooksOffScopes there are in the process. Hooks that libc hides count as one.
extern std::atomic<uint32_t> g_hooksOffScopes;

/// The limit of every hooked call. Being static, it lets a hook end in a jump.
inline constexpr io::Limit kAsDescriptorSays;

bool IsBypassed() noexcept;
bool ConfirmBareChild() noexcept;

/// Call before `vfork` or `_Fork`.
void ExpectBareChild() noexcept;

/// Whether this is the child of a `vfork` or `_Fork`. Its memory is its parent's, or a copy that
/// may have been taken in mid-change, so it must leave all our tables alone.
inline bool InBareChild() noexcept {
    return SYLAR_UNLIKELY(t_bypass & kMayBeBareChild) && ConfirmBareChild();
}

/// Whether the caller is a fiber that a hook may park.
inline bool MayPark() noexcept {
    if (!t_fiber || t_threadBlocking) return false;
    const bool unusual = t_bypass | g_hooksOffScopes.load(std::memory_order_relaxed);
    if (SYLAR_UNLIKELY(unusual) && IsBypassed()) return false;
    return &Parker::Current() == t_fiber;
}

void PublishBeforeBlocking() noexcept;

/// Tells those who want the caller's pthread locks that it is going to block its thread.
inline void AboutToBlock() noexcept {
    if (SYLAR_UNLIKELY(!t_heldLocks.empty())) PublishBeforeBlocking();
}

/// For a call that is going to wait: true if it should park, and false if it should go to libc.
inline bool Parks() noexcept {
    if (MayPark()) return true;
    AboutToBlock();
    return false;
}

/// As `Parks`, for a wait that needs a poller.
inline bool ParksForEvents() noexcept {
    if (t_reactor) return Parks();
    AboutToBlock();
    return false;
}

/// As `ParksForEvents`, for the calls that the library itself makes when they cannot block.
inline bool ParksForTransfer() noexcept { return !t_threadBlocking && ParksForEvents(); }

}  // namespace sylar::detail
