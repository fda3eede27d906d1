// Files on a disk, whose slow calls park the fiber instead of its thread.
//
//   io::File journal = io::File::Open("journal", O_WRONLY | O_CREAT);
//   if (!journal || journal.writeAt(entry.data(), entry.size(), end) < 0 || !journal.sync()) ...
//
// On io_uring the kernel does the work, and on the other back ends the offload pool.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <string>

#include "sylar/io/calls.h"

namespace sylar::io {

/// An open file. It has no position, so any fibers and threads may use it at once, as long as it
/// outlives their calls. Calls fail as libc's do, with false or -1, and the cause in errno. They
/// park a fiber or block a thread, and like the kernel's they ignore cancellation and deadlines.
class File {
public:
    /// As `open`, always with O_CLOEXEC. The result is false after a failure.
    static File Open(const std::string& path, int flags = O_RDONLY, mode_t mode = 0666);

    File() noexcept = default;

    /// Takes over a descriptor. Never parks.
    explicit File(UniqueFd fd) noexcept;

    /// These two never park. Without a file the descriptor is -1, and calls fail with EBADF.
    explicit operator bool() const noexcept { return static_cast<bool>(m_fd); }
    int descriptor() const noexcept { return m_fd.get(); }

    /// Fills `buffer`. The count is short only at the end of the file, or before a part that
    /// fails. What the kernel has cached is read without parking.
    ssize_t readAt(void* buffer, size_t size, off_t offset) const;

    /// Writes everything. The count is short only if it fails part-way.
    ssize_t writeAt(const void* data, size_t size, off_t offset) const;

    /// As `fsync` and `fdatasync`.
    bool sync() const;
    bool syncData() const;

private:
    UniqueFd m_fd;
    bool m_usesCache = false;
    bool m_isStream = false;
};

}  // namespace sylar::io
