// With POSIX calls alone. A flag is set after its descriptor is made, so a child that another
// thread starts in between inherits that.
#include <fcntl.h>
#include <unistd.h>

#include "sylar/base/system_calls.h"

namespace sylar::detail {
namespace {

// An accepted socket has its listener's O_NONBLOCK here, so the flag is cleared as well as set.
int WithSocketFlags(int fd, int flags) noexcept {
    if (fd < 0) return fd;
    if (flags & kSocketCloseOnExec) fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, flags & kSocketNonblocking ? O_NONBLOCK : 0);
    return fd;
}

}  // namespace

int OpenSocket(int family, int typeAndFlags, int protocol) noexcept {
    const int type = typeAndFlags & ~(kSocketCloseOnExec | kSocketNonblocking);
    return WithSocketFlags(socket(family, type, protocol), typeAndFlags);
}

int AcceptSocket(int listener, sockaddr* peer, socklen_t* size, int flags) noexcept {
    return WithSocketFlags(accept(listener, peer, size), flags);
}

int OpenPipe(int (&ends)[2], int statusFlags) noexcept {
    if (pipe(ends) != 0) return -1;
    for (const int end : ends) {
        fcntl(end, F_SETFD, FD_CLOEXEC);
        fcntl(end, F_SETFL, statusFlags);
    }
    return 0;
}

int DuplicateOnto(int fd, int target) noexcept {
    return dup2(fd, target) < 0 || fcntl(target, F_SETFD, FD_CLOEXEC) != 0 ? -1 : target;
}

int TakePendingSignal(const sigset_t& signals) noexcept {
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; ++number) {
        if (sigismember(&signals, number) != 1 || sigismember(&pending, number) != 1) continue;
        return sigwait(&signals, &number) == 0 ? number : -1;
    }
    return -1;
}

timespec ModificationTime(const struct stat& status) noexcept {
#ifdef __APPLE__
    return status.st_mtimespec;
#else
    return status.st_mtim;
#endif
}

}  // namespace sylar::detail
