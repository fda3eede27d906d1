// poll and epoll.
#include "sylar/hook/polling.h"

#include <sys/epoll.h>

#include "sylar/hook/gate.h"
#include "sylar/io/readiness.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

Deadline AfterMilliseconds(int timeout) noexcept {
    return Deadline::FromTimeout(std::chrono::milliseconds(timeout));
}

bool UnblocksSignals(const sigset_t* mask) noexcept {
    if (!mask) return false;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (int number = 1; number < NSIG; ++number) {
        if (sigismember(&blocked, number) == 1 && sigismember(mask, number) == 0) return true;
    }
    return false;
}

/// As `ppoll`. The mask is the thread's, so it cannot stay in force while other fibers run: a
/// signal that only this mask lets in is looked for from time to time.
int PollForSignalsToo(std::span<pollfd> entries, Deadline deadline, const sigset_t* mask) noexcept {
    for (const Backoff backoff;;) {
        int ready = SYLAR_LIBC(ppoll)(entries.data(), entries.size(), &kNoTime, mask);
        if (ready == 0) ready = io::Poll(entries, backoff.next(deadline));
        if (ready != 0 || deadline.expired()) return ready;
    }
}

int WaitForEpoll(int fd, epoll_event* events, int room, Deadline deadline, const sigset_t* mask) {
    Fiber::SpendBudget();
    for (;;) {
        const int count = SYLAR_LIBC(epoll_wait)(fd, events, room, 0);
        if (count != 0 || deadline.isImmediate()) return count;
        pollfd entry{fd, POLLIN, 0};
        if (const int ready = AwaitWithMask({&entry, 1}, deadline, mask); ready <= 0) return ready;
        if (entry.revents & POLLNVAL) return FailWith(EBADF);
    }
}

}  // namespace

int detail::AwaitWithMask(std::span<pollfd> entries, Deadline deadline,
                          const sigset_t* mask) noexcept {
    return UnblocksSignals(mask) ? PollForSignalsToo(entries, deadline, mask)
                                 : PollAfterMiss(entries, deadline);
}

extern "C" {

int poll(pollfd* entries, nfds_t count, int timeout) {
    if (!ParksForEvents()) return SYLAR_LIBC(poll)(entries, count, timeout);
    return io::Poll({entries, count}, AfterMilliseconds(timeout));
}

int ppoll(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask) {
    if (!ParksForEvents() || !IsValidWait(timeout, mask)) {
        return SYLAR_LIBC(ppoll)(entries, count, timeout, mask);
    }
    const Deadline deadline = DeadlineAfter(timeout);
    return UnblocksSignals(mask) ? PollForSignalsToo({entries, count}, deadline, mask)
                                 : io::Poll({entries, count}, deadline);
}

int epoll_wait(int fd, epoll_event* events, int room, int timeout) {
    if (!ParksForEvents()) return SYLAR_LIBC(epoll_wait)(fd, events, room, timeout);
    return WaitForEpoll(fd, events, room, AfterMilliseconds(timeout), nullptr);
}

int epoll_pwait(int fd, epoll_event* events, int room, int timeout, const sigset_t* mask) {
    if (!ParksForEvents() || !IsValidWait(nullptr, mask)) {
        return SYLAR_LIBC(epoll_pwait)(fd, events, room, timeout, mask);
    }
    return WaitForEpoll(fd, events, room, AfterMilliseconds(timeout), mask);
}

#if __GLIBC_PREREQ(2, 35)
int epoll_pwait2(int fd, epoll_event* events, int room, const timespec* timeout,
                 const sigset_t* mask) {
    if (!ParksForEvents() || !IsValidWait(timeout, mask)) {
        return SYLAR_LIBC(epoll_pwait2)(fd, events, room, timeout, mask);
    }
    return WaitForEpoll(fd, events, room, DeadlineAfter(timeout), mask);
}
#endif

}  // extern "C"
