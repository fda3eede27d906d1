// Internal. The calls on stored files whose form differs between systems.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

namespace sylar::detail {

/// Whether `ReadCached` may be tried on this descriptor.
bool ReadsThroughCache(int fd) noexcept;

/// As `pread`, but it fails rather than wait for a disk.
ssize_t ReadCached(int fd, const iovec& buffer, off_t offset) noexcept;

/// As `fdatasync`.
int SyncData(int fd) noexcept;

}  // namespace sylar::detail
