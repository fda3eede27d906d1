// Internal. Those who wait on one descriptor. Its entry's lock guards everything here.
//
// Waiters that want the same of the same worker stand in one line, oldest first. So a crowd costs
// an event, a newcomer or a leaver no more than its few lines do.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "sylar/base/parker.h"
#include "sylar/scheduler/scheduler.h"

namespace sylar::detail {

class Reactor;

enum class WaiterRole : uint8_t {
    watcher,     // Every event wakes it.
    turn_taker,  // It uses the event up, so only the first in line is woken, and it wakes the next.
    callback,    // A watcher that is an FdCallback.
};

/// A parked fiber's interest in a descriptor, on its stack.
struct FdWaiter : ListNode<> {
    Reactor* reactor = nullptr;
    Waker waker;
    short events = 0;
    short fired = 0;
    WaiterRole role = WaiterRole::watcher;
    bool leftOthersBehind = false;  // When it was taken from its line.
    int error = 0;                  // EBADF or ECANCELED, if it was sent away.
    List<FdWaiter> behind;          // The rest of the line, if it is the first.
};

/// An interest that holds no stack. The entry owns it while it is linked.
struct FdCallback : FdWaiter {
    std::function<void()> callback;
    std::optional<Scheduler::KeepAlive> keepAlive;
};

/// All-zero bytes are an empty one.
class FdWaiters {
public:
    /// The first of each line.
    const List<FdWaiter>& firsts() const noexcept { return m_firsts; }

    void add(FdWaiter& waiter) noexcept {
        FdWaiter* first = firstLike(waiter);
        (first ? first->behind : m_firsts).pushBack(waiter);
    }

    void remove(FdWaiter& waiter) noexcept {
        FdWaiter* first = firstLike(waiter);
        if (first == &waiter) {
            removeFirst(waiter);
        } else {
            first->behind.remove(waiter);
        }
    }

    /// Takes waiters from the front of each line for as long as `wanted` says so, and gives each to
    /// `taken`.
    template <class Wanted, class Taken>
    [[gnu::always_inline]] void take(Wanted wanted, Taken taken) noexcept {
        for (FdWaiter *waiter = m_firsts.front(), *next; waiter; waiter = next) {
            next = List<FdWaiter>::Next(*waiter);
            if (!wanted(*waiter)) continue;
            FdWaiter* successor = removeFirst(*waiter);
            if (!next) next = successor;
            waiter->leftOthersBehind = successor != nullptr;
            taken(*waiter);
        }
    }

private:
    FdWaiter* firstLike(const FdWaiter& waiter) const noexcept {
        for (FdWaiter& first : m_firsts) {
            if (first.reactor == waiter.reactor && first.events == waiter.events &&
                first.role == waiter.role) {
                return &first;
            }
        }
        return nullptr;
    }

    /// Returns the line's new first, which becomes the last of `m_firsts`, or null.
    FdWaiter* removeFirst(FdWaiter& first) noexcept {
        m_firsts.remove(first);
        FdWaiter* successor = first.behind.popFront();
        if (SYLAR_LIKELY(!successor)) return nullptr;
        std::construct_at(&successor->behind, std::move(first.behind));
        m_firsts.pushBack(*successor);
        return successor;
    }

    List<FdWaiter> m_firsts;
};

}  // namespace sylar::detail
