// Waiting for descriptors without reading or writing them, and the ends of their lives.
#include <array>

#include "sylar/io/fd_call.h"
#include "sylar/io/user_memory.h"

namespace sylar::io {

using detail::FailWith;
using detail::FdContext;
using detail::FdWaiter;
using detail::Reactor;

namespace {

int PollUnhooked(std::span<pollfd> entries, Deadline deadline) noexcept {
    const ThreadBlockingScope unhooked;
    int ready = 0;
    do {
        ready = poll(entries.data(), entries.size(), detail::TimeoutInMilliseconds(deadline));
    } while (ready < 0 ? errno == EINTR : ready == 0 && !deadline.expired());
    return ready;
}

/// The interests of one call to `Poll`.
class PollWaiters {
public:
    PollWaiters(std::span<pollfd> entries, Reactor& reactor)
        : m_entries(entries),
          m_allocated(entries.size() > m_few.size() ? new (std::nothrow) Slot[entries.size()]
                                                    : nullptr),
          m_slots(entries.size() > m_few.size() ? m_allocated.get() : m_few.data()) {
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
        Parker& parker = *detail::t_fiber;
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

    /// Marks the descriptors that were closed during the call, whatever their numbers mean now.
    /// Returns how many entries that adds to those that have something to report.
    int reportClosed() noexcept {
        int added = 0;
        forEach([&](pollfd& entry, Slot& slot) {
            if (slot.error != EBADF && slot.generation == FdContext::Of(entry.fd).generation())
                return;
            added += std::exchange(entry.revents, POLLNVAL) == 0;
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

int Poll(std::span<pollfd> entries, Deadline deadline) noexcept {
    Fiber::SpendBudget();
    const int callersErrno = errno;
    int ready = PollUnhooked(entries, Deadline::Immediate());
    if (ready != 0 || deadline.isImmediate()) return ready;

    const Parker& parker = Parker::Current();
    const bool scopeEndsFirst = parker.scopeDeadline() < deadline;
    int failure = 0;
    if (Reactor* reactor = Reactor::OfFiber()) {
        PollWaiters waiters(entries, *reactor);
        while (ready == 0 && failure == 0) {
            failure = waiters.wait(deadline);
            if (failure == ENOMEM) break;
            ready = PollUnhooked(entries, Deadline::Immediate());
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

int Wait(int fd, short events, Deadline deadline) noexcept {
    if (fd < 0) return FailWith(EBADF);
    pollfd entry{fd, events, 0};
    const int ready = Poll({&entry, 1}, deadline);
    if (ready == 0) return FailWith(ETIMEDOUT);
    if (ready < 0) return -1;
    return entry.revents & POLLNVAL ? FailWith(EBADF) : entry.revents;
}

bool CancelWaits(int fd, short events) noexcept {
    FdContext* context = FdContext::Find(fd);
    return context && context->cancel(fd, events);
}

int Adopt(int fd) noexcept {
    if (fd >= 0) FdContext::Of(fd).adopt(fd, detail::FdKind::unknown);
    return fd;
}

void Revoke(int fd) noexcept {
    if (fd >= 0) FdContext::Of(fd).revoke(fd);
}

int Close(int fd) noexcept {
    const FdContext::Closing closing(fd);
    const ThreadBlockingScope unhooked;
    return close(fd);
}

}  // namespace sylar::io
