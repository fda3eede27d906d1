#pragma once

#include <sys/socket.h>

#include <cstdint>

/// `connect` that fails with ETIMEDOUT after `milliseconds`; `uint64_t(-1)` is no limit. It parks
/// a fiber and blocks a plain thread, whatever the socket's mode. Otherwise it fails as the hooked
/// `connect` does. Any thread may call it.
extern "C" int connect_with_timeout(int fd, const sockaddr* peer, socklen_t size,
                                    uint64_t milliseconds);
