#include <fcntl.h>

#include <cerrno>

#include "sylar/http/open_beneath.h"

namespace sylar::http::detail {

UniqueFd OpenBeneath(const std::string& root, const std::string& path) {
    const UniqueFd directory(open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return {};
    constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_RESOLVE_BENEATH;
    UniqueFd file(openat(directory.get(), ('.' + path).c_str(), kFlags));
#ifdef ENOTCAPABLE  // Older macOS says EACCES.
    if (!file && errno == ENOTCAPABLE) errno = EXDEV;
#endif
    return file;
}

}  // namespace sylar::http::detail
