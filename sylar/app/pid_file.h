// Internal.
#pragma once

#include <string>

#include "sylar/base/unique_fd.h"

namespace sylar::detail {

/// A file with this process's id, which is locked while the process lives. The lock says whether
/// the service runs, so a file that a crash left behind is no obstacle.
class PidFile {
public:
    /// Makes the file and its directories. Throws `std::runtime_error` with the holder's id if it
    /// is locked, and `std::system_error` if it cannot be written.
    explicit PidFile(std::string path);
    ~PidFile();

    /// Throws what the constructor would once the file is not locked. It creates nothing.
    static void Check(const std::string& path);

private:
    bool isStillAtPath() const noexcept;

    const std::string m_path;
    UniqueFd m_file;
};

}  // namespace sylar::detail
