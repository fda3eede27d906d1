#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "sylar/base/errno_guard.h"
#include "sylar/base/futex.h"
#include "sylar/base/identity.h"

namespace sylar::detail {

void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    const timespec until = ToTimespec(deadline.when().time_since_epoch());
    syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline.isNever() ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void FutexWake(const std::atomic<uint32_t>* word) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace sylar::detail
