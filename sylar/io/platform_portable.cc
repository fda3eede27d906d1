#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "sylar/io/platform.h"
#include "sylar/io/user_memory.h"

namespace sylar::detail {

ssize_t ReadWithoutWaiting(int /*fd*/, std::span<const iovec> /*parts*/) noexcept {
    return FailWith(EOPNOTSUPP);
}

ssize_t WriteWithoutWaiting(int /*fd*/, std::span<const iovec> /*parts*/) noexcept {
    return FailWith(EOPNOTSUPP);
}

// With no way to ask for a transfer without waiting, they work as any other device.
bool IsMemoryDevice(dev_t /*device*/) noexcept { return false; }

bool IsTerminalMaster(int fd) noexcept { return ptsname(fd) != nullptr; }

bool IsPipeAtEnd(int /*fd*/) noexcept { return false; }

bool IsWordReadable(uintptr_t) noexcept { return true; }

// Through a buffer: these systems' own calls serve only sockets, each with other arguments.
ssize_t SendFileOnce(int out, int in, off_t* offset, size_t size) noexcept {
    size = std::min(size, size_t{64} << 10);
    const std::unique_ptr<char[]> buffer(new (std::nothrow) char[size]);
    if (!buffer) return FailWith(ENOMEM);
    const off_t start = offset ? *offset : lseek(in, 0, SEEK_CUR);
    const ssize_t got = start < 0 ? FailWith(EINVAL) : pread(in, buffer.get(), size, start);
    const ssize_t sent = got > 0 ? write(out, buffer.get(), got) : got;
    if (sent <= 0) return sent;
    if (offset) {
        *offset += sent;
    } else {
        lseek(in, sent, SEEK_CUR);
    }
    return sent;
}

}  // namespace sylar::detail
