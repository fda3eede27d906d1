// Internal. What the hooks of poll, select and epoll share. Each asks the kernel without waiting,
// which gives the exact answer, and parks in between.
#pragma once

#include <poll.h>

#include <csignal>
#include <span>

#include "sylar/hook/timeouts.h"

namespace sylar::detail {

constexpr timespec kNoTime{};

/// Whether the kernel would accept these. Either may be null.
inline bool IsValidWait(const timespec* timeout, const sigset_t* mask) noexcept {
    return (!timeout || IsValidTime(timeout)) && (!mask || IsReadable(mask));
}

/// As `PollAfterMiss`, for a fiber, with the signal mask of `ppoll` or null.
int AwaitWithMask(std::span<pollfd> entries, Deadline deadline, const sigset_t* mask) noexcept;

}  // namespace sylar::detail
