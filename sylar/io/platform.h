// Internal. The system calls whose form differs between systems. None of them blocks.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <span>

namespace sylar::detail {

/// `readv` and `writev` that fail with EAGAIN whatever the descriptor's mode, or with EOPNOTSUPP
/// where the kernel cannot do that for this descriptor.
ssize_t ReadWithoutWaiting(int fd, std::span<const iovec> parts) noexcept;
ssize_t WriteWithoutWaiting(int fd, std::span<const iovec> parts) noexcept;

/// Whether a character device is /dev/zero or one of its kin, which never wait. A transfer without
/// waiting may still stop short on them, whenever the thread is due to be preempted.
bool IsMemoryDevice(dev_t device) noexcept;

/// Whether `fd` is the master of a pseudo-terminal, which `tcgetattr` does not describe.
bool IsTerminalMaster(int fd) noexcept;

/// Whether a pipe is known to be empty and to have no writer. Keeps errno.
bool IsPipeAtEnd(int fd) noexcept;

/// False if the kernel says that it cannot read the eight bytes at `address`. Keeps errno.
bool IsWordReadable(uintptr_t address) noexcept;

/// Linux's `sendfile`, for an `out` that has O_NONBLOCK or is always ready.
ssize_t SendFileOnce(int out, int in, off_t* offset, size_t size) noexcept;

}  // namespace sylar::detail
