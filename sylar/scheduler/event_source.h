// Internal. What a worker's idle fiber waits on. Only that fiber calls it, except for `tickle`.
#pragma once

#include "sylar/base/deadline.h"

namespace sylar::detail {

class EventSource {
public:
    virtual ~EventSource() = default;

    /// Called when the worker starts, and stops, being the one that runs on this thread.
    virtual void setCurrent(bool /*current*/) noexcept {}

    /// The latest that `wait` may return for the sake of the source's own timers.
    virtual Deadline nextDeadline() noexcept { return Deadline::Never(); }

    /// Blocks until there are events, until `tickle`, or until `deadline`. It may return early.
    /// It must not make anything runnable: `stop` may be counting the worker as having no work.
    virtual void wait(Deadline deadline) noexcept = 0;

    /// Acts on what the last `wait` found.
    virtual void dispatch(Clock::time_point /*now*/) noexcept {}

    /// Ends the present `wait`, or the next. Any thread may call it, in a signal handler too.
    virtual void tickle() noexcept = 0;
};

}  // namespace sylar::detail
