// Each system's own wait on a word. A condition variable would not do: signal handlers wake too.
#include <sys/types.h>

#include <climits>

#include "sylar/base/errno_guard.h"
#include "sylar/base/futex.h"

#ifdef __APPLE__
// libSystem has these since macOS 10.12, and no header declares them.
extern "C" int __ulock_wait(uint32_t operation, void* word, uint64_t expected,
                            uint32_t microseconds);
extern "C" int __ulock_wake(uint32_t operation, void* word, uint64_t unused);
constexpr uint32_t kCompareAndWait = 1;
constexpr uint32_t kWakeAll = 0x100;
#else
#include <sys/umtx.h>
#endif

namespace sylar::detail {

void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) noexcept {
    const ErrnoGuard keepErrno;
    void* address = const_cast<std::atomic<uint32_t>*>(&word);
    const Clock::duration left =
        std::min<Clock::duration>(deadline.remaining(), std::chrono::hours(1));
    if (left == Clock::duration::zero()) return;
#ifdef __APPLE__
    __ulock_wait(kCompareAndWait, address, expected,
                 std::chrono::ceil<std::chrono::microseconds>(left).count());
#else
    timespec timeout = ToTimespec(left);
    _umtx_op(address, UMTX_OP_WAIT_UINT_PRIVATE, expected, nullptr, &timeout);
#endif
}

void FutexWake(const std::atomic<uint32_t>* word) noexcept {
    const ErrnoGuard keepErrno;
    void* address = const_cast<std::atomic<uint32_t>*>(word);
#ifdef __APPLE__
    __ulock_wake(kCompareAndWait | kWakeAll, address, 0);
#else
    _umtx_op(address, UMTX_OP_WAKE_PRIVATE, INT_MAX, nullptr, nullptr);
#endif
}

}  // namespace sylar::detail
