// Internal. Blocks a thread on a word of memory, without passing through any hook.
#pragma once

#include <atomic>
#include <cstdint>

#include "sylar/base/deadline.h"

namespace sylar::detail {

/// Sleeps while `word` holds `expected`, at most until `deadline`. May return early; keeps errno.
void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) noexcept;

/// Wakes every thread that sleeps on `word`, which may have been destroyed by now. Keeps errno.
void FutexWake(const std::atomic<uint32_t>* word) noexcept;

}  // namespace sylar::detail
