// Internal. What messages and connections keep their bytes in.
#pragma once

#include "sylar/net/byte_queue.h"

namespace sylar::http::detail {

using sylar::detail::ByteQueue;

/// The largest block that a connection or message keeps for its next use.
inline constexpr size_t kKeptCapacity = 64 * 1024;

}  // namespace sylar::http::detail
