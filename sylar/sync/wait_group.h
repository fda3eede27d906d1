#pragma once

#include <cstddef>

#include "sylar/base/wait_queue.h"

namespace sylar {

/// Counts unfinished work and lets fibers and threads wait for none to be left. It can be used
/// again, and may be destroyed as soon as a `wait` has succeeded.
class WaitGroup {
public:
    constexpr explicit WaitGroup(size_t count = 0) noexcept : m_count(count) {}
    ~WaitGroup() { m_waiters.awaitLeavers(m_lock); }

    /// Counts more work. Never parks.
    void add(size_t count = 1) noexcept;

    /// Counts one piece of work as finished. Never parks; aborts if none was left.
    void done() noexcept;

    /// Parks until the count is zero, or fails with `timed_out` or `cancelled`.
    [[nodiscard]] Result<> wait(Deadline deadline = Deadline::Never()) noexcept;

private:
    Spinlock m_lock;  // Guards the rest.
    size_t m_count;
    detail::WaitQueue m_waiters;
};

}  // namespace sylar
