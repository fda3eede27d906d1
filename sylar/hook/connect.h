#pragma once

#include <sys/socket.h>

#include <cstdint>

/// `connect` that fails with ETIMEDOUT after `milliseconds`; `uint64_t(-1)` is no limit. It parks
/// a fiber and blocks a plain thread, whatever the socket's mode.
extern "C" int connect_with_timeout(int fd, const sockaddr* peer, socklen_t size,
                                    uint64_t milliseconds);
