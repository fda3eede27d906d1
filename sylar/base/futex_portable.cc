// Each system's own wait on a word. A condition variable would not do: signal handlers wake too.
#include <sys/types.h>

#include <climits>

#include "sylar/base/errno_guard.h"
#include "sylar/base/futex.h"

#ifdef __APPLE__
#include <os/os_sync_wait_on_address.h>  // macOS 14.4.
#else
#include <sys/umtx.h>
#endif

namespace sylar::detail {

void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) noexcept {
    const ErrnoGuard keepErrno;
    void* address = const_cast<std::atomic<uint32_t>*>(&word);
    const Clock::duration left =
        std::min<Clock::duration>(deadline.remaining(), std::chrono::hours(24));
    if (left == Clock::duration::zero()) return;
#ifdef __APPLE__
    os_sync_wait_on_address_with_timeout(address, expected, sizeof word,
                                         OS_SYNC_WAIT_ON_ADDRESS_NONE, OS_CLOCK_MACH_ABSOLUTE_TIME,
                                         std::chrono::nanoseconds(left).count());
#else
    timespec timeout = ToTimespec(left);
    _umtx_op(address, UMTX_OP_WAIT_UINT_PRIVATE, expected, nullptr, &timeout);
#endif
}

void FutexWake(const std::atomic<uint32_t>* word) noexcept {
    const ErrnoGuard keepErrno;
    void* address = const_cast<std::atomic<uint32_t>*>(word);
#ifdef __APPLE__
    os_sync_wake_by_address_all(address, sizeof *word, OS_SYNC_WAKE_BY_ADDRESS_NONE);
#else
    _umtx_op(address, UMTX_OP_WAKE_PRIVATE, INT_MAX, nullptr, nullptr);
#endif
}

}  // namespace sylar::detail
