#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "sylar/http/open_beneath.h"

namespace sylar::http::detail {
namespace {

UniqueFd OpenResolving(int directory, const std::string& path, uint64_t resolve) {
    open_how how{};
    how.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    how.resolve = resolve;
    return UniqueFd(
        static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

}  // namespace

// The root is looked up each time, so that a site can be replaced while it is served.
UniqueFd OpenBeneath(const std::string& root, const std::string& path) {
    UniqueFd file = OpenResolving(AT_FDCWD, root + path, RESOLVE_NO_SYMLINKS);
    if (file || errno != ELOOP) return file;
    const UniqueFd directory(open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return {};
    // The kernel gives up on a ".." in a link if anything on the machine is renamed meanwhile.
    constexpr int kMostTries = 1000;
    for (int tries = 1;; ++tries) {
        file = OpenResolving(directory.get(), '.' + path, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS);
        if (file || errno != EAGAIN || tries == kMostTries) return file;
    }
}

}  // namespace sylar::http::detail
