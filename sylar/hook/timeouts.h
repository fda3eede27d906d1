// Internal. libc's ways of saying when, as deadlines.
#pragma once

#include <ctime>

#include "sylar/base/deadline.h"
#include "sylar/base/parker.h"
#include "sylar/io/user_memory.h"

namespace sylar::detail {

constexpr bool HasValidFraction(const timespec& time) noexcept {
    return time.tv_nsec >= 0 && time.tv_nsec < 1'000'000'000;
}

/// Whether the kernel would accept this. Where it would not, hooks let libc report the error.
inline bool IsValidTime(const timespec* time) noexcept {
    return IsReadable(time) && time->tv_sec >= 0 && HasValidFraction(*time);
}

inline Clock::duration ToDuration(const timespec& span) noexcept {
    const Clock::duration whole = SaturatingDuration(std::chrono::seconds(span.tv_sec));
    return whole == Clock::duration::max() ? whole : whole + Clock::duration(span.tv_nsec);
}

/// For a timeout that may be null, which is none.
inline Deadline DeadlineAfter(const timespec* span) noexcept {
    return span ? Deadline::FromTimeout(ToDuration(*span)) : Deadline::Never();
}

/// A moment on some clock. That clock may be set meanwhile, so a wait that has reached
/// `deadline()` must still ask `hasPassed()`.
struct ClockTime {
    clockid_t clock = CLOCK_MONOTONIC;
    const timespec* time = nullptr;  // Null is never.

    /// Whether pthread calls accept the clock.
    static bool IsForWaits(clockid_t clock) noexcept {
        return clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME;
    }

    /// What `clock` will show at `deadline`, or in a century if that is sooner.
    static timespec At(clockid_t clock, Deadline deadline) noexcept {
        const auto span = std::min<Clock::duration>(deadline.remaining(), std::chrono::years(100));
        timespec now{};
        clock_gettime(clock, &now);
        return ToTimespec(ToDuration(now) + span);
    }

    /// Whether pthread calls accept it. To them a time before the epoch is one that has passed.
    bool isValid() const noexcept {
        return !time || (IsPlausible(time) && HasValidFraction(*time) && IsForWaits(clock));
    }
    bool hasPassed() const noexcept { return time && remaining() <= Clock::duration::zero(); }
    Deadline deadline() const noexcept { return time ? Deadline(remaining()) : Deadline::Never(); }

    /// When to ask `hasPassed()`: any clock but ours can be set forward, and nothing reports that.
    Deadline nextLook() const noexcept {
        if (!time || clock == CLOCK_MONOTONIC) return deadline();
        return std::min<Clock::duration>(remaining(), std::chrono::seconds(1));
    }

    Clock::duration remaining() const noexcept {
        timespec now{};
        clock_gettime(clock, &now);
        return ToDuration(*time) - ToDuration(now);
    }
};

/// Paces the checks for something that no poller reports: an eighth of the time waited so far.
class Backoff {
public:
    explicit Backoff(Clock::duration longest = std::chrono::milliseconds(20),
                     Clock::duration shortest = std::chrono::microseconds(50)) noexcept
        : m_longest(longest), m_shortest(shortest) {}

    /// For a wait that is nearly always told of its end.
    static Backoff AsLastResort() noexcept {
        return Backoff(std::chrono::seconds(1), std::chrono::milliseconds(10));
    }

    /// When to look again, which is no later than `limit`.
    Deadline next(Deadline limit = Deadline::Never()) const noexcept {
        const auto now = Clock::now();
        return std::min<Deadline>(limit,
                                  now + std::clamp((now - m_start) / 8, m_shortest, m_longest));
    }

    /// Sleeps until then. Returns 0, or the errno of a cancellation or a deadline scope's end.
    int pause(Deadline limit = Deadline::Never()) const noexcept {
        const Result<> slept = SleepUntil(next(limit));
        return slept ? 0 : ToErrno(slept.error());
    }

private:
    const Clock::duration m_longest;
    const Clock::duration m_shortest;
    const Clock::time_point m_start = Clock::now();
};

}  // namespace sylar::detail
