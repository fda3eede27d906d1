#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace sylar {

/// The clock of every deadline and timer. Setting the wall clock does not move it.
using Clock = std::chrono::steady_clock;

/// Converts any duration to the clock's, rounding up and saturating instead of overflowing.
template <class Rep, class Period>
constexpr Clock::duration SaturatingDuration(std::chrono::duration<Rep, Period> span) noexcept {
    using Seconds = std::chrono::duration<double>;
    constexpr Seconds kLongest = Seconds(Clock::duration::max()) - Seconds(1);
    if (Seconds(span) >= kLongest) return Clock::duration::max();
    if (Seconds(span) <= Seconds::zero()) return Clock::duration::zero();
    return std::chrono::ceil<Clock::duration>(span);
}

/// Converts the unsigned milliseconds of sylar's calls; `uint64_t(-1)` saturates to "for ever".
constexpr Clock::duration Milliseconds(uint64_t count) noexcept {
    return SaturatingDuration(std::chrono::duration<uint64_t, std::milli>(count));
}

/// Splits a duration that is not negative for a system call.
constexpr timespec ToTimespec(Clock::duration span) noexcept {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(span);
    return {static_cast<time_t>(seconds.count()), static_cast<long>((span - seconds).count())};
}

/// The moment at which a wait gives up. A duration converts to it, counted from now.
class Deadline {
public:
    static constexpr Deadline Never() noexcept { return Clock::time_point::max(); }

    /// A deadline that has passed: try once and do not wait.
    static constexpr Deadline Immediate() noexcept { return Clock::time_point(); }

    /// The timeout convention of sockets: negative waits for ever and zero tries once.
    template <class Rep, class Period>
    static Deadline FromTimeout(std::chrono::duration<Rep, Period> timeout) noexcept {
        if (timeout < timeout.zero()) return Never();
        return timeout == timeout.zero() ? Immediate() : Deadline(timeout);
    }

    /// `span` after `start`, or `Never` if the clock cannot count that far.
    static constexpr Deadline After(Clock::time_point start, Clock::duration span) noexcept {
        return span >= Clock::time_point::max() - start ? Never() : Deadline(start + span);
    }

    constexpr Deadline(Clock::time_point when) noexcept : m_when(when) {}

    template <class Rep, class Period>
    Deadline(std::chrono::duration<Rep, Period> span) noexcept
        : Deadline(After(Clock::now(), SaturatingDuration(span))) {}

    constexpr Clock::time_point when() const noexcept { return m_when; }
    constexpr bool isNever() const noexcept { return *this == Never(); }
    constexpr bool isImmediate() const noexcept { return *this == Immediate(); }
    bool expired() const noexcept {
        return !isNever() && (isImmediate() || m_when <= Clock::now());
    }

    /// The time left, which is zero once the deadline has passed.
    Clock::duration remaining() const noexcept {
        const auto now = Clock::now();
        return m_when > now ? m_when - now : Clock::duration::zero();
    }

    friend constexpr bool operator==(Deadline a, Deadline b) noexcept {
        return a.m_when == b.m_when;
    }
    friend constexpr bool operator<(Deadline a, Deadline b) noexcept { return a.m_when < b.m_when; }

private:
    Clock::time_point m_when;
};

}  // namespace sylar
