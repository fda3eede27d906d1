// Internal. The files that a service keeps under `server.work_path`.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "sylar/app/os_error.h"
#include "sylar/base/unique_fd.h"
#include "sylar/log/output.h"

namespace sylar::detail {

[[noreturn]] inline void RefuseWorkFile(const std::string& path, int error) {
    errno = error;
    ThrowErrno("write", path + " (see server.work_path)");
}

/// Opens a file for writing with `flags`, making it and its directories. It follows no link in the
/// last part of the path. Throws `std::system_error`.
inline UniqueFd CreateWorkFile(const std::string& path, int flags) {
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    UniqueFd file(open(path.c_str(), flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY, 0644));
    if (!file) RefuseWorkFile(path, error ? error.value() : errno);
    return file;
}

/// Throws what `CreateWorkFile` would, and creates nothing.
inline void CheckWorkFile(const std::string& path) {
    std::error_code absent;
    const int error = std::filesystem::is_symlink(path, absent) ? ELOOP : CheckLogPath(path);
    if (error != 0) RefuseWorkFile(path, error);
}

}  // namespace sylar::detail
