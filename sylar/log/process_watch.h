// Internal. Gets the buffered lines out when the process exits, forks or crashes.
#pragma once

namespace sylar::detail {

/// Arranges that, the first time. Returns whether the exit is under way already.
bool WatchProcessForLogs();

}  // namespace sylar::detail
