// POSIX semaphores. The count stays in libc, and a fiber that finds none waits for a post.
#include <semaphore.h>

#include <cstring>

#include "sylar/hook/gate.h"
#include "sylar/hook/timeouts.h"
#include "sylar/hook/wait_table.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// In glibc's semaphore, the word after the count says whether other processes may post.
bool IsSharedSemaphore(const sem_t* semaphore) noexcept {
    int shared = 0;
    std::memcpy(&shared, semaphore->__size + sizeof(uint64_t), sizeof shared);
    return shared != 0;
}

int ParkOnSemaphore(sem_t* semaphore, ClockTime limit) noexcept {
    const int callersErrno = errno;
    if (sem_trywait(semaphore) == 0) return 0;
    const bool shared = IsSharedSemaphore(semaphore);
    for (const Backoff backoff;;) {
        AddressWaiter waiter;
        {
            Site site(semaphore);
            if (sem_trywait(semaphore) == 0) break;
            if (limit.hasPassed()) return FailWith(ETIMEDOUT);
            if (const Result<> may = t_fiber->checkInterrupted(); !may) {
                return FailWith(ToErrno(may.error()));
            }
            site.enlist(waiter, &AddressState::sleepers, "POSIX semaphore", Interruptible::yes);
        }
        waiter.park(limit, shared ? backoff.next() : Deadline::Never());
    }
    errno = callersErrno;
    return 0;
}

}  // namespace

extern "C" {

int sem_wait(sem_t* semaphore) {
    return Parks() ? ParkOnSemaphore(semaphore, {}) : SYLAR_LIBC(sem_wait)(semaphore);
}

int sem_timedwait(sem_t* semaphore, const timespec* time) {
    const ClockTime limit{CLOCK_REALTIME, time};
    if (!Parks() || !limit.isValid()) return SYLAR_LIBC(sem_timedwait)(semaphore, time);
    return ParkOnSemaphore(semaphore, limit);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
    const ClockTime limit{clock, time};
    if (!Parks() || !limit.isValid()) return SYLAR_LIBC(sem_clockwait)(semaphore, clock, time);
    return ParkOnSemaphore(semaphore, limit);
}

int sem_post(sem_t* semaphore) noexcept {
    if (SYLAR_LIBC(sem_post)(semaphore) != 0) return -1;
    Site::WakeSleepers(semaphore, 1);
    return 0;
}

}  // extern "C"
