// Internal. Reading and writing what can be polled but has no MSG_DONTWAIT: pipes, terminals,
// eventfd and their kin. These wait and fail as the calls of calls.h do.
#pragma once

#include <span>

#include "sylar/io/fd_call.h"

namespace sylar::detail {

/// `parts` must hold at least a byte.
ssize_t ReadNonSocket(FdCall& call, std::span<const iovec> parts) noexcept;
ssize_t WriteNonSocket(FdCall& call, std::span<const iovec> parts) noexcept;

}  // namespace sylar::detail
