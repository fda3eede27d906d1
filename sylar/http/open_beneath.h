// Internal. Opens a file in such a way that the kernel keeps the lookup inside a directory, which a
// check made beforehand could not do while links are being changed.
#pragma once

#include <string>

#include "sylar/base/unique_fd.h"

namespace sylar::http::detail {

/// Opens `root + path` for reading, without waiting even for a FIFO. `path` starts with a slash and
/// has no ".." segment. A relative symbolic link is followed while it stays beneath `root`; any
/// other gives EXDEV.
UniqueFd OpenBeneath(const std::string& root, const std::string& path);

}  // namespace sylar::http::detail
