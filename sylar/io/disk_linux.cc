#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sylar/base/identity.h"
#include "sylar/io/disk.h"

namespace sylar::detail {

// A direct read waits for the device, RWF_NOWAIT or not.
bool ReadsThroughCache(int fd) noexcept { return !(fcntl(fd, F_GETFL) & O_DIRECT); }

ssize_t ReadCached(int fd, const iovec& buffer, off_t offset) noexcept {
    const ThreadBlockingScope unhooked;
    const ssize_t got = preadv2(fd, &buffer, 1, offset, RWF_NOWAIT);
    // Linux 5.9 and 5.10 may say 0 before the end of the file.
    struct stat status {};
    return got == 0 && (fstat(fd, &status) != 0 || offset < status.st_size) ? -1 : got;
}

int SyncData(int fd) noexcept { return fdatasync(fd); }

}  // namespace sylar::detail
