// Internal. Gives the deadline of each wait for a peer: one fixed moment, or what is left of the
// allowance that PaceLimits describes. Only time spent waiting for the peer counts against it.
#pragma once

#include <sys/types.h>

#include <cerrno>

#include "sylar/base/deadline.h"
#include "sylar/http/http_limits.h"

namespace sylar::http::detail {

/// Calls `transfer(deadline)` unless that has passed: a peer that never pauses is cut off too.
template <class Transfer>
ssize_t TransferBy(Deadline deadline, const Transfer& transfer) {
    if (deadline.isImmediate() || !deadline.expired()) return transfer(deadline);
    errno = ETIMEDOUT;
    return -1;
}

class Pace {
public:
    explicit Pace(Deadline deadline = Deadline::Never()) noexcept : m_deadline(deadline) {}

    explicit Pace(const PaceLimits& limits) noexcept
        : m_most(SaturatingDuration(limits.stallTimeout)),
          m_left(m_most),
          m_minRate(limits.minRate),
          m_byRate(true) {}

    /// Calls `transfer(deadline)`, which returns a count of bytes or -1, and returns that.
    template <class Transfer>
    ssize_t run(const Transfer& transfer) {
        if (!m_byRate) return TransferBy(m_deadline, transfer);
        // The usual transfer does not wait, and so reads no clock.
        ssize_t count = transfer(Deadline::Immediate());
        if (SYLAR_UNLIKELY(count < 0) && errno == ETIMEDOUT) count = waitAndRun(transfer);
        if (SYLAR_UNLIKELY(m_left < m_most) && count > 0) earn(static_cast<double>(count));
        return count;
    }

private:
    template <class Transfer>
    [[gnu::cold, gnu::noinline]] ssize_t waitAndRun(const Transfer& transfer) {
        if (m_left <= Clock::duration::zero()) return -1;
        const Clock::time_point start = Clock::now();
        const ssize_t count = transfer(Deadline::After(start, m_left));
        m_left -= Clock::now() - start;
        // The kernel wakes a writer only once much of its buffer is free, which may take a reader
        // who keeps up the rate far longer than this. What it has taken shows in one more try.
        return count < 0 && errno == ETIMEDOUT ? transfer(Deadline::Immediate()) : count;
    }

    [[gnu::cold, gnu::noinline]] void earn(double bytes) noexcept {
        using Seconds = std::chrono::duration<double>;
        const Clock::duration earned =
            m_minRate ? SaturatingDuration(Seconds(bytes / static_cast<double>(m_minRate)))
                      : m_most;
        m_left = std::max(m_left, Clock::duration::zero());
        m_left += std::min(earned, m_most - m_left);
    }

    Deadline m_deadline = Deadline::Never();
    Clock::duration m_most{};
    Clock::duration m_left{};
    uint64_t m_minRate = 0;
    bool m_byRate = false;
};

}  // namespace sylar::http::detail
