// Internal. Runs a Service as signals direct.
//
// The calling thread only reads signals and watches the clock. Whatever can hang (users' code, a
// full log buffer, a worker that never yields) runs on other threads, so a stop always meets its
// deadline and a dump can be had at any time.
#pragma once

#include <functional>
#include <string>

#include "sylar/app/service.h"

namespace sylar::detail {

/// `CatchSignals` for those that `RunService` acts on. One that comes before that call is kept.
int CatchServiceSignals();

struct ServiceCallbacks {
    /// Called with the cause of a failed start.
    std::function<void(const std::string&)> onFailure;
    /// Called just before the process is ended with `_exit`, because work has outlasted the stop.
    std::function<void()> onAbandon;
};

/// Blocks until the service has stopped, and returns the exit status.
int RunService(Service& service, const ServiceCallbacks& callbacks);

}  // namespace sylar::detail
