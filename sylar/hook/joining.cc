// Waiting for a thread or a child process to end.
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sylar/base/errno_guard.h"
#include "sylar/hook/gate.h"
#include "sylar/hook/timeouts.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

// Like a lock, a join cannot be interrupted: std::thread would end the process over it.
int ParkUntilJoined(pthread_t thread, void** value, ClockTime limit) noexcept {
    const ErrnoGuard keepErrno;
    // Unlike pthread_tryjoin_np, this refuses a thread that is detached or the caller's own.
    constexpr timespec kLongAgo{};
    for (const Backoff backoff;;) {
        const bool lastChance = limit.hasPassed();
        const int result = SYLAR_LIBC(pthread_timedjoin_np)(thread, value, &kLongAgo);
        if (result != ETIMEDOUT || lastChance) return result;
        t_fiber->prepare("pthread_join", Interruptible::no);
        t_fiber->park(backoff.next(limit.deadline()));
    }
}

/// Repeats `collect`, which must not block, while it returns 0. `exiting` is the one child whose
/// exit alone can end the wait, if there is such; anything else is looked for from time to time.
template <class Collect>
int ParkUntilCollected(pid_t exiting, Collect collect) noexcept {
    int result = collect();
    if (result != 0) return result;
    const int callersErrno = errno;
    io::UniqueFd exit;
    if (exiting > 0 && t_reactor) exit.reset(static_cast<int>(syscall(SYS_pidfd_open, exiting, 0)));
    errno = callersErrno;
    // A traced child can report a stop even so.
    const Backoff backoff = exit ? Backoff::AsLastResort() : Backoff();
    for (; result == 0; result = collect()) {
        if (exit) {
            pollfd entry{exit.get(), POLLIN, 0};
            const int ready = io::Poll({&entry, 1}, backoff.next());
            if (ready < 0) return -1;
            if (ready > 0) exit.reset();
        } else if (const int error = backoff.pause()) {
            return FailWith(error);
        }
    }
    return result;
}

}  // namespace

extern "C" {

int pthread_join(pthread_t thread, void** value) {
    return Parks() ? ParkUntilJoined(thread, value, {}) : SYLAR_LIBC(pthread_join)(thread, value);
}

int pthread_timedjoin_np(pthread_t thread, void** value, const timespec* time) {
    const ClockTime limit{CLOCK_REALTIME, time};
    if (Parks() && limit.isValid()) return ParkUntilJoined(thread, value, limit);
    return SYLAR_LIBC(pthread_timedjoin_np)(thread, value, time);
}

int pthread_clockjoin_np(pthread_t thread, void** value, clockid_t clock, const timespec* time) {
    const ClockTime limit{clock, time};
    if (Parks() && limit.isValid()) return ParkUntilJoined(thread, value, limit);
    return SYLAR_LIBC(pthread_clockjoin_np)(thread, value, clock, time);
}

pid_t wait4(pid_t child, int* status, int options, rusage* usage) noexcept {
    if (options & WNOHANG || !Parks()) return SYLAR_LIBC(wait4)(child, status, options, usage);
    return ParkUntilCollected(options & (WUNTRACED | WCONTINUED) ? 0 : child, [&] {
        return SYLAR_LIBC(wait4)(child, status, options | WNOHANG, usage);
    });
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
    return wait4(-1, status, options, usage);
}

// These two may unwind a thread that is cancelled, which they could not do through `wait4`.
pid_t waitpid(pid_t child, int* status, int options) {
    if (!Parks()) return SYLAR_LIBC(waitpid)(child, status, options);
    return wait4(child, status, options, nullptr);
}

pid_t wait(int* status) { return waitpid(-1, status, 0); }

int waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
    if (options & WNOHANG || !Parks()) return SYLAR_LIBC(waitid)(kind, id, info, options);
    siginfo_t unwanted{};
    siginfo_t* const found = info ? info : &unwanted;
    const bool exitOnly = kind == P_PID && !(options & (WSTOPPED | WCONTINUED));
    const int result = ParkUntilCollected(exitOnly ? static_cast<pid_t>(id) : 0, [&] {
        return SYLAR_LIBC(waitid)(kind, id, found, options | WNOHANG) < 0 ? -1 : found->si_pid;
    });
    return std::min(result, 0);
}

}  // extern "C"
