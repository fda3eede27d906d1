#include "sylar/io/file.h"

#include "sylar/io/disk.h"
#include "sylar/io/off_worker.h"
#include "sylar/io/ring_call.h"
#include "sylar/io/user_memory.h"

namespace sylar::io {

using detail::FailWith;
using detail::Request;

namespace {

/// Carries out `request` on the fiber's ring, or else `call`, which does the same.
template <class Call>
ssize_t PerformOnFile(const Request& request, Call call) {
    if (detail::Ring* ring = detail::RingOfFiber()) {
        const int result = detail::RingCall(*ring).finish(request, "a file");
        if (result >= 0) return result;
        // These say that the kernel had no room, or no thread, for the work.
        if (result != -EAGAIN && result != -ECANCELED) return FailWith(-result);
    }
    return detail::OffWorker([&]() -> ssize_t { return call(); });
}

/// Repeats `step`, which is given the count so far, until `size` bytes have moved or none do.
template <class Step>
ssize_t TransferAll(bool isStream, size_t size, off_t offset, Step step) {
    // A ring would refuse neither, and use the descriptor's own position.
    if (offset < 0) return FailWith(EINVAL);
    if (isStream) return FailWith(ESPIPE);
    const int callersErrno = errno;
    size_t total = 0;
    do {
        const ssize_t count = step(total);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0 && total == 0) return -1;
        if (count <= 0) break;
        total += count;
    } while (total < size);
    errno = callersErrno;
    return static_cast<ssize_t>(total);
}

}  // namespace

File File::Open(const std::string& path, int flags, mode_t mode) {
    if (path.find('\0') != std::string::npos) return File(UniqueFd(FailWith(EINVAL)));
    const int fd = detail::OffWorker([&] { return open(path.c_str(), flags | O_CLOEXEC, mode); });
    return File(UniqueFd(fd));
}

File::File(UniqueFd fd) noexcept : m_fd(std::move(fd)) {
    const ErrnoGuard keepErrno;
    m_usesCache = m_fd && detail::ReadsThroughCache(m_fd.get());
    m_isStream = m_fd && lseek(m_fd.get(), 0, SEEK_CUR) < 0 && errno == ESPIPE;
}

ssize_t File::readAt(void* buffer, size_t size, off_t offset) const {
    const int fd = descriptor();
    return TransferAll(m_isStream, size, offset, [&](size_t done) {
        const iovec rest{static_cast<char*>(buffer) + done, size - done};
        const off_t from = offset + static_cast<off_t>(done);
        if (m_usesCache) {
            Fiber::SpendBudget();
            if (const ssize_t got = detail::ReadCached(fd, rest, from); got >= 0) return got;
        }
        return PerformOnFile({.kind = Request::Kind::read,
                              .fd = fd,
                              .data = rest.iov_base,
                              .size = rest.iov_len,
                              .offset = static_cast<uint64_t>(from)},
                             [&] { return pread(fd, rest.iov_base, rest.iov_len, from); });
    });
}

ssize_t File::writeAt(const void* data, size_t size, off_t offset) const {
    const int fd = descriptor();
    return TransferAll(m_isStream, size, offset, [&](size_t done) {
        const char* rest = static_cast<const char*>(data) + done;
        const off_t from = offset + static_cast<off_t>(done);
        return PerformOnFile({.kind = Request::Kind::write,
                              .fd = fd,
                              .data = rest,
                              .size = size - done,
                              .offset = static_cast<uint64_t>(from)},
                             [&] { return pwrite(fd, rest, size - done, from); });
    });
}

bool File::sync() const {
    const int fd = descriptor();
    return PerformOnFile({.kind = Request::Kind::sync, .fd = fd}, [&] { return fsync(fd); }) == 0;
}

bool File::syncData() const {
    const int fd = descriptor();
    return PerformOnFile({.kind = Request::Kind::sync_data, .fd = fd},
                         [&] { return detail::SyncData(fd); }) == 0;
}

}  // namespace sylar::io
