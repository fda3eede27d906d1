#include <unistd.h>

#include "sylar/io/disk.h"
#include "sylar/io/user_memory.h"

namespace sylar::detail {

bool ReadsThroughCache(int /*fd*/) noexcept { return false; }

ssize_t ReadCached(int /*fd*/, const iovec& /*buffer*/, off_t /*offset*/) noexcept {
    return FailWith(EOPNOTSUPP);
}

// macOS does not declare fdatasync.
int SyncData(int fd) noexcept { return fsync(fd); }

}  // namespace sylar::detail
