// Internal. Calls and flags that Linux has and some other system lacks. None of them waits.
#pragma once

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>

namespace sylar::detail {

/// The flags that `OpenSocket` and `AcceptSocket` take.
#ifdef SOCK_CLOEXEC
constexpr int kSocketCloseOnExec = SOCK_CLOEXEC;
constexpr int kSocketNonblocking = SOCK_NONBLOCK;
#else
constexpr int kSocketCloseOnExec = 1 << 28;
constexpr int kSocketNonblocking = 1 << 29;
#endif

/// Hints that a system may do without.
#ifdef MSG_MORE
constexpr int kMoreToSend = MSG_MORE;
#else
constexpr int kMoreToSend = 0;
#endif
#ifdef MAP_NORESERVE
constexpr int kMapWithoutReserve = MAP_NORESERVE;
#else
constexpr int kMapWithoutReserve = 0;
#endif

/// As Linux's `socket` and `accept4`.
int OpenSocket(int family, int typeAndFlags, int protocol) noexcept;
int AcceptSocket(int listener, sockaddr* peer, socklen_t* size, int flags) noexcept;

/// As `pipe2` with O_CLOEXEC and `statusFlags`, such as O_NONBLOCK.
int OpenPipe(int (&ends)[2], int statusFlags = 0) noexcept;

/// As `dup3` with O_CLOEXEC.
int DuplicateOnto(int fd, int target) noexcept;

/// Takes one of `signals`, which the thread has blocked, if one is pending. Returns it, or -1.
int TakePendingSignal(const sigset_t& signals) noexcept;

timespec ModificationTime(const struct stat& status) noexcept;

}  // namespace sylar::detail
