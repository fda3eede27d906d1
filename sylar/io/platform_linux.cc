#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "sylar/base/system_calls.h"
#include "sylar/base/unique_fd.h"
#include "sylar/io/platform.h"

namespace sylar::detail {

ssize_t ReadWithoutWaiting(int fd, std::span<const iovec> parts) noexcept {
    return preadv2(fd, parts.data(), static_cast<int>(parts.size()), -1, RWF_NOWAIT);
}

ssize_t WriteWithoutWaiting(int fd, std::span<const iovec> parts) noexcept {
    return pwritev2(fd, parts.data(), static_cast<int>(parts.size()), -1, RWF_NOWAIT);
}

bool IsMemoryDevice(dev_t device) noexcept {
    constexpr unsigned kKernelLog = 11;
    return major(device) == MEM_MAJOR && minor(device) != kKernelLog;
}

bool IsTerminalMaster(int fd) noexcept {
    unsigned number = 0;
    return ioctl(fd, TIOCGPTN, &number) == 0;
}

bool IsPipeAtEnd(int fd) noexcept {
    const ErrnoGuard keepErrno;
    int ends[2];
    if (OpenPipe(ends) != 0) return false;
    const UniqueFd reader(ends[0]);
    const UniqueFd writer(ends[1]);
    return tee(fd, writer.get(), 1, SPLICE_F_NONBLOCK) == 0;
}

// The kernel reads the set before it finds that no such change exists.
bool IsWordReadable(uintptr_t address) noexcept {
    const ErrnoGuard keepErrno;
    constexpr long kNoSuchChange = -1;
    syscall(SYS_rt_sigprocmask, kNoSuchChange, address, nullptr, sizeof(uint64_t));
    return errno != EFAULT;
}

ssize_t SendFileOnce(int out, int in, off_t* offset, size_t size) noexcept {
    return sendfile(out, in, offset, size);
}

}  // namespace sylar::detail
