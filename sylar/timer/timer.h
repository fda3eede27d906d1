#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sylar/timer/timing_wheel.h"

namespace sylar {

namespace detail {
struct TimerShard;
}

/// A callback that runs as a task of its manager once its time has come, and never before.
///
/// A recurring timer keeps to multiples of its interval. It skips the turns that pass while its
/// callback is still running, so the callback never overlaps itself. Any thread may call the
/// methods, also after the manager is gone. None parks.
class Timer : private detail::WheelEntry {
    struct Key {};

public:
    using ptr = std::shared_ptr<Timer>;

    Timer(Key, detail::TimerShard& shard, Clock::duration interval,
          std::function<void()>&& callback, bool recurring) noexcept;

    /// Returns true if that kept the callback from starting (again); false if it was over already.
    bool cancel();

    /// Starts the interval again from now. False if the timer is over.
    bool refresh() { return reschedule(std::nullopt, true); }

    /// Changes the interval, counting from now or from its present start. False if it is over.
    bool reset(uint64_t ms, bool fromNow) { return reschedule(Milliseconds(ms), fromNow); }

    template <class Rep, class Period>
    bool reset(std::chrono::duration<Rep, Period> interval, bool fromNow) {
        return reschedule(SaturatingDuration(interval), fromNow);
    }

private:
    friend class TimerManager;

    bool reschedule(std::optional<Clock::duration> interval, bool fromNow);
    void arm() noexcept;
    void disarm() noexcept;
    void run();

    detail::TimerShard& m_shard;
    const bool m_recurring;

    // Guarded by the shard's lock.
    bool m_due = false;      // A task is on its way to call the callback.
    bool m_running = false;  // That task has the callback.
    bool m_conditional = false;
    Clock::time_point m_start;
    Clock::duration m_interval;
    std::function<void()> m_callback;
    std::weak_ptr<void> m_condition;
    ptr m_self;  // Null once the timer is over.
};

/// The timers of an IOManager. Each worker has its own share. Any thread may add timers.
class TimerManager {
public:
    /// Calls `callback` after `ms` milliseconds, and again every `ms` if `recurring`. The timer
    /// runs whether or not the result is kept.
    Timer::ptr addTimer(uint64_t ms, std::function<void()> callback, bool recurring = false) {
        return add(Milliseconds(ms), std::move(callback), recurring, nullptr);
    }

    template <class Rep, class Period>
    Timer::ptr addTimer(std::chrono::duration<Rep, Period> interval, std::function<void()> callback,
                        bool recurring = false) {
        return add(SaturatingDuration(interval), std::move(callback), recurring, nullptr);
    }

    /// As `addTimer`, but the callback runs only while `condition` lives, and keeps it alive
    /// meanwhile. The timer ends when it finds the condition gone.
    Timer::ptr addConditionTimer(uint64_t ms, std::function<void()> callback,
                                 std::weak_ptr<void> condition, bool recurring = false) {
        return add(Milliseconds(ms), std::move(callback), recurring, &condition);
    }

    template <class Rep, class Period>
    Timer::ptr addConditionTimer(std::chrono::duration<Rep, Period> interval,
                                 std::function<void()> callback, std::weak_ptr<void> condition,
                                 bool recurring = false) {
        return add(SaturatingDuration(interval), std::move(callback), recurring, &condition);
    }

    /// Whether any timer is waiting for its time.
    bool hasTimer() const noexcept;

protected:
    explicit TimerManager(size_t shards);
    virtual ~TimerManager();

    /// When the shard's worker must next call `takeDueTimer`.
    Deadline nextTimer(size_t shard) noexcept;

    /// Removes a timer that is due, which must then be given to `RunTimer`, or returns null.
    Timer::ptr takeDueTimer(size_t shard, Clock::time_point now) noexcept;
    static void RunTimer(Timer& timer) { timer.run(); }

    /// The shard for a timer that the calling thread adds.
    virtual size_t shardForCaller() const noexcept = 0;

    /// Called, under a lock, when the last answer of `nextTimer` has become too late.
    virtual void onEarlierTimer(size_t shard) noexcept = 0;

    /// Called, under a lock, when a cancellation has left a shard without timers.
    virtual void onLastTimerGone(size_t shard) noexcept = 0;

private:
    friend class Timer;

    Timer::ptr add(Clock::duration interval, std::function<void()>&& callback, bool recurring,
                   std::weak_ptr<void>* condition);

    struct ReleaseShard {
        void operator()(detail::TimerShard* shard) const noexcept;
    };
    std::vector<std::unique_ptr<detail::TimerShard, ReleaseShard>> m_shards;
};

}  // namespace sylar
