// Internal. What the kernel calls the calling thread.
#pragma once

#include <sys/types.h>

namespace sylar::detail {

pid_t KernelThreadId() noexcept;

/// `name` has at most 15 bytes.
void SetKernelThreadName(const char* name) noexcept;

}  // namespace sylar::detail
