#pragma once

#include <chrono>

#include "sylar/base/deadline.h"

namespace sylar {
namespace detail {

/// The kernel's time of its last tick. That is five ticks ago at most, if the processor that keeps
/// the time is held up.
inline Clock::time_point CoarseNow() noexcept {
#ifdef CLOCK_MONOTONIC_COARSE
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return Clock::time_point(std::chrono::seconds(now.tv_sec) +
                             std::chrono::nanoseconds(now.tv_nsec));
#else
    return Clock::now();
#endif
}
inline constexpr std::chrono::milliseconds kMostCoarseLag{100};

}  // namespace detail

/// The time limit of one network call, which fails with ETIMEDOUT when it runs out.
///
///     socket->recv(buffer, size);            // The socket's own timeout applies.
///     socket->recv(buffer, size, 250ms);     // A deadline for the whole call.
///     socket->recv(buffer, size, 0ms);       // Tries once.
///     socket->recv(buffer, size, -1ms);      // Waits for ever.
///     socket->recv(buffer, size, deadline);  // Several calls share one Deadline.
class Timeout {
public:
    constexpr Timeout() noexcept = default;
    constexpr Timeout(Deadline deadline) noexcept : m_deadline(deadline), m_given(true) {}

    template <class Rep, class Period>
    Timeout(std::chrono::duration<Rep, Period> span) noexcept
        : Timeout(Deadline::FromTimeout(span)) {}

    /// Whether the caller chose a limit, instead of leaving it to the socket.
    constexpr bool given() const noexcept { return m_given; }

    /// The limit, which is `Never` if none was given.
    constexpr Deadline deadline() const noexcept { return m_deadline; }

    /// The limit, which is `fallback` from now if none was given. One of ten seconds or more may
    /// be up to 100 ms late, which spares each read and write the exact clock.
    Deadline deadlineOr(Clock::duration fallback) const noexcept {
        if (m_given || fallback == Clock::duration::max()) return m_deadline;
        return deadlineOr(fallback, detail::CoarseNow());
    }

    /// The same, for a caller who has just read `detail::CoarseNow`.
    Deadline deadlineOr(Clock::duration fallback, Clock::time_point coarseNow) const noexcept {
        if (m_given) return m_deadline;
        const bool isLong = fallback >= 100 * detail::kMostCoarseLag;
        return Deadline::After(isLong ? coarseNow + detail::kMostCoarseLag : Clock::now(),
                               fallback);
    }

private:
    Deadline m_deadline = Deadline::Never();
    bool m_given = false;
};

/// A standing limit of `span`, as sockets and servers keep it. Zero, as with SO_RCVTIMEO, and
/// anything negative mean that there is none, which is `Clock::duration::max()`.
template <class Rep, class Period>
constexpr Clock::duration StandingTimeout(std::chrono::duration<Rep, Period> span) noexcept {
    return span <= span.zero() ? Clock::duration::max() : SaturatingDuration(span);
}

}  // namespace sylar
