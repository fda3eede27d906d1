// `NAME_f` is the call as a plain thread has it: it blocks the worker and never switches fibers.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

extern "C" {

extern unsigned (*const sleep_f)(unsigned);
extern int (*const usleep_f)(useconds_t);
extern int (*const nanosleep_f)(const timespec*, timespec*);
extern int (*const socket_f)(int, int, int);
extern int (*const connect_f)(int, const sockaddr*, socklen_t);
extern int (*const accept_f)(int, sockaddr*, socklen_t*);
extern ssize_t (*const read_f)(int, void*, size_t);
extern ssize_t (*const readv_f)(int, const iovec*, int);
extern ssize_t (*const recv_f)(int, void*, size_t, int);
extern ssize_t (*const recvfrom_f)(int, void*, size_t, int, sockaddr*, socklen_t*);
extern ssize_t (*const recvmsg_f)(int, msghdr*, int);
extern ssize_t (*const write_f)(int, const void*, size_t);
extern ssize_t (*const writev_f)(int, const iovec*, int);
extern ssize_t (*const send_f)(int, const void*, size_t, int);
extern ssize_t (*const sendto_f)(int, const void*, size_t, int, const sockaddr*, socklen_t);
extern ssize_t (*const sendmsg_f)(int, const msghdr*, int);
extern int (*const close_f)(int);
extern int (*const fcntl_f)(int, int, ...);
extern int (*const ioctl_f)(int, unsigned long, ...);
extern int (*const getsockopt_f)(int, int, int, void*, socklen_t*);
extern int (*const setsockopt_f)(int, int, int, const void*, socklen_t);

/// `connect` that fails with ETIMEDOUT after `milliseconds`; `uint64_t(-1)` is no limit. It parks
/// a fiber and blocks a plain thread, whatever the socket's mode.
int connect_with_timeout(int fd, const sockaddr* peer, socklen_t size, uint64_t milliseconds);

}  // extern "C"
