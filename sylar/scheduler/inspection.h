// Looking into a running process. Any fiber or thread may call these.
#pragma once

#include <string>
#include <vector>

#include "sylar/scheduler/scheduler.h"

namespace sylar {

struct SchedulerStats {
    std::string name;
    std::vector<WorkerStats> workers;
};

/// The counters of every scheduler that has a running worker. Never parks.
std::vector<SchedulerStats> AllSchedulerStats();

/// Every scheduled fiber as text: its id, name and worker, what it waits for and since when, and
/// its backtrace. Fibers with the same stack form a group, of which the `mostPerGroup` that have
/// waited longest are named.
///
/// It parks the caller, and holds each worker for some microseconds a fiber. A worker that does not
/// answer in half a second is interrupted with SIGURG.
std::string DumpFibers(size_t mostPerGroup = 100);

}  // namespace sylar
