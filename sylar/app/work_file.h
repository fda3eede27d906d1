// Internal. The files that a service keeps under `server.work_path`.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "sylar/app/os_error.h"
#include "sylar/base/unique_fd.h"

namespace sylar::detail {

/// Opens a file for writing with `flags`, making it and its directories. It follows no link in the
/// last part of the path. Throws `std::system_error`.
inline UniqueFd CreateWorkFile(const std::string& path, int flags) {
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    UniqueFd file(open(path.c_str(), flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY, 0644));
    if (file) return file;
    if (error) errno = error.value();
    ThrowErrno("write", path + " (see server.work_path)");
}

}  // namespace sylar::detail
