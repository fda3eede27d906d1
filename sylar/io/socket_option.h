// Internal.
#pragma once

#include <sys/socket.h>

#include "sylar/base/errno_guard.h"

namespace sylar::detail {

/// An option of level SOL_SOCKET, or all zeros if `fd` has none such. Keeps errno, and never parks.
template <class T = int>
T SocketOption(int fd, int option) noexcept {
    const ErrnoGuard keepErrno;
    T value{};
    socklen_t size = sizeof value;
    getsockopt(fd, SOL_SOCKET, option, &value, &size);
    return value;
}

}  // namespace sylar::detail
