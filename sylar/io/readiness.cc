// Waiting for descriptors without reading or writing them.
#include "sylar/io/readiness.h"

#include <array>

#include "sylar/io/fd_context.h"
#include "sylar/io/reactor.h"
#include "sylar/io/user_memory.h"

namespace sylar::detail {
namespace {

int PollUnhooked(std::span<pollfd> entries, Deadline deadline) noexcept {
    const ThreadBlockingScope unhooked;
    for (const int callersErrno = errno;; errno = callersErrno) {
        const int ready = poll(entries.data(), entries.size(), TimeoutInMilliseconds(deadline));
        if (ready < 0 ? errno != EINTR : ready > 0 || deadline.expired()) return ready;
    }
}

/// The interests of one call to `Poll`.
class PollWaiters {
public:
    PollWaiters(std::span<pollfd> entries, Reactor& reactor)
        : m_entries(entries),
          m_allocated(entries.size() > m_few.size() ? new (std::nothrow) Slot[entries.size()]
                                                    : nullptr),
          m_slots(entries.size() > m_few.size() ? m_allocated.get() : m_few.data()) {
        for (pollfd& entry : entries) entry.revents = 0;
        if (!m_slots) return;
        forEach([&](pollfd& entry, Slot& slot) {
            slot.generation = FdContext::Of(entry.fd).generation();
            slot.reactor = &reactor;
            slot.events = entry.events;
        });
    }

    /// Parks until one of the descriptors, none of which was ready, may be. Returns 0 or an errno.
    int wait(Deadline deadline) noexcept {
        if (!m_slots) return ENOMEM;
        Parker& parker = *t_fiber;
        const Waker waker = parker.prepare("poll");
        int failure = 0;
        forEach([&](pollfd& entry, Slot& slot) {
            slot.waker = waker;
            slot.fired = 0;
            const int error = FdContext::Of(entry.fd).enlist({entry.fd, slot.generation}, slot);
            // What cannot be waited for never changes, and it was not ready.
            if (error != 0 && error != EPERM) failure = slot.error = error;
        });
        const Result<> result = parker.park(failure ? Deadline::Immediate() : deadline);
        forEach([&](pollfd& entry, Slot& slot) {
            FdContext::Of(entry.fd).leave(entry.fd, slot);
            if (slot.error) failure = slot.error;
        });
        if (failure) return failure == EBADF ? 0 : failure;
        return result ? 0 : ToErrno(result.error());
    }

    /// As `poll` without waiting. Only those that have had an event can have anything to report.
    int lookAtFired() noexcept {
        std::array<pollfd, 16> fired;
        size_t count = 0;
        forEach([&](pollfd& entry, Slot& slot) {
            if (slot.fired && count++ < fired.size()) fired[count - 1] = entry;
        });
        if (count > fired.size()) return PollUnhooked(m_entries, Deadline::Immediate());
        const int ready = PollUnhooked({fired.data(), count}, Deadline::Immediate());
        const pollfd* answer = fired.data();
        forEach([&](pollfd& entry, Slot& slot) {
            if (slot.fired) entry = *answer++;
        });
        return ready;
    }

    /// Marks the descriptors that were closed during the call, whatever their numbers mean now.
    /// Returns how many entries that adds to those that have something to report.
    int reportClosed() noexcept {
        int added = 0;
        forEach([&](pollfd& entry, Slot& slot) {
            if (slot.error == EBADF || slot.generation != FdContext::Of(entry.fd).generation()) {
                added += std::exchange(entry.revents, POLLNVAL) == 0;
            }
        });
        return added;
    }

private:
    struct Slot : FdWaiter {
        uint32_t generation = 0;
    };

    template <class Action>
    void forEach(Action action) {
        for (size_t i = 0; i < m_entries.size(); ++i) {
            if (m_entries[i].fd >= 0) action(m_entries[i], m_slots[i]);
        }
    }

    const std::span<pollfd> m_entries;
    std::array<Slot, 4> m_few;
    const std::unique_ptr<Slot[]> m_allocated;
    Slot* const m_slots;
};

}  // namespace

short PollOnce(int fd, short events) noexcept {
    const ErrnoGuard keepErrno;
    pollfd entry{fd, events, 0};
    PollUnhooked({&entry, 1}, Deadline::Immediate());
    return entry.revents;
}

int PollAfterMiss(std::span<pollfd> entries, Deadline deadline) noexcept {
    const int callersErrno = errno;
    const Parker& parker = Parker::Current();
    const bool scopeEndsFirst = parker.scopeDeadline() < deadline;
    int ready = 0;
    int failure = 0;
    if (Reactor* reactor = Reactor::OfFiber()) {
        PollWaiters waiters(entries, *reactor);
        while (ready == 0 && failure == 0) {
            failure = waiters.wait(deadline);
            if (failure == ENOMEM) break;
            ready = failure ? PollUnhooked(entries, Deadline::Immediate()) : waiters.lookAtFired();
            if (ready >= 0) ready += waiters.reportClosed();
        }
    } else if (parker.cancelled()) {
        failure = ECANCELED;
    } else {
        ready = PollUnhooked(entries, std::min(deadline, parker.scopeDeadline()));
        failure = ETIMEDOUT;
    }
    if (ready == 0 && (failure != ETIMEDOUT || scopeEndsFirst)) return FailWith(failure);
    if (ready >= 0) errno = callersErrno;
    return ready;
}

}  // namespace sylar::detail

namespace sylar::io {

using detail::FailWith;

int Poll(std::span<pollfd> entries, Deadline deadline) noexcept {
    Fiber::SpendBudget();
    const int ready = detail::PollUnhooked(entries, Deadline::Immediate());
    return ready != 0 || deadline.isImmediate() ? ready : detail::PollAfterMiss(entries, deadline);
}

int Wait(int fd, short events, Deadline deadline) noexcept {
    if (fd < 0) return FailWith(EBADF);
    pollfd entry{fd, events, 0};
    const int ready = Poll({&entry, 1}, deadline);
    if (ready == 0) return FailWith(ETIMEDOUT);
    if (ready < 0) return -1;
    return entry.revents & POLLNVAL ? FailWith(EBADF) : entry.revents;
}

}  // namespace sylar::io
