#include <fcntl.h>
#include <unistd.h>

#include "sylar/base/system_calls.h"

namespace sylar::detail {

int OpenSocket(int family, int typeAndFlags, int protocol) noexcept {
    return socket(family, typeAndFlags, protocol);
}

int AcceptSocket(int listener, sockaddr* peer, socklen_t* size, int flags) noexcept {
    return accept4(listener, peer, size, flags);
}

int OpenPipe(int (&ends)[2], int statusFlags) noexcept {
    return pipe2(ends, O_CLOEXEC | statusFlags);
}

int DuplicateOnto(int fd, int target) noexcept { return dup3(fd, target, O_CLOEXEC); }

int TakePendingSignal(const sigset_t& signals) noexcept {
    const timespec noWait{};
    return sigtimedwait(&signals, nullptr, &noWait);
}

timespec ModificationTime(const struct stat& status) noexcept { return status.st_mtim; }

}  // namespace sylar::detail
