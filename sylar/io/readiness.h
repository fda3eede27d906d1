// Internal. What the calls and the hooks share of `io::Poll`. Any thread may call these.
#pragma once

#include "sylar/io/calls.h"

namespace sylar::detail {

/// What `poll` reports for one descriptor now. Keeps errno, and never parks.
short PollOnce(int fd, short events) noexcept;

/// As `io::Poll`, without its first look. The caller has just found that nothing it waits for has
/// happened, and has not switched fibers since.
int PollAfterMiss(std::span<pollfd> entries, Deadline deadline) noexcept;

}  // namespace sylar::detail
