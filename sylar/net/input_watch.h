// Internal. Schedules a task when a descriptor has input, as `IOManager::addEvent` does, but lives
// inside its owner and is used again and again, so a request costs no allocation. To the
// descriptor's entry it is a parked waiter; where a fiber would be resumed, it starts the task.
#pragma once

#include "sylar/io/fd_context.h"

namespace sylar::detail {

/// Only one worker may use it, and somebody else must keep that worker's scheduler from stopping.
class InputWatch : private Parker {
protected:
    ~InputWatch() = default;

    /// Has `onInput` called once: when `fd` is readable, has failed or is closed, or its waits are
    /// cancelled. The caller holds `fd` open for this call. False if it cannot be watched.
    [[nodiscard]] bool watch(int fd) noexcept;

    /// Runs as a task of its own, on the worker that asked. It may destroy this object.
    virtual void onInput() = 0;

private:
    void resume() noexcept override;
    void suspend(Deadline) noexcept override {}

    FdWaiter m_waiter;
    int m_fd = -1;
};

}  // namespace sylar::detail
