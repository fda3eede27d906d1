// Other names for hooked calls: those of _FORTIFY_SOURCE, and those of 64-bit file offsets. Inside
// libc they would go straight to the kernel.
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>

extern "C" {

[[noreturn]] void __chk_fail();

ssize_t __read_chk(int fd, void* buffer, size_t size, size_t capacity) {
    if (size > capacity) __chk_fail();
    return read(fd, buffer, size);
}

ssize_t __recv_chk(int fd, void* buffer, size_t size, size_t capacity, int flags) {
    if (size > capacity) __chk_fail();
    return recv(fd, buffer, size, flags);
}

ssize_t __recvfrom_chk(int fd, void* buffer, size_t size, size_t capacity, int flags,
                       sockaddr* from, socklen_t* room) {
    if (size > capacity) __chk_fail();
    return recvfrom(fd, buffer, size, flags, from, room);
}

int __poll_chk(pollfd* entries, nfds_t count, int timeout, size_t capacity) {
    if (count > capacity / sizeof *entries) __chk_fail();
    return poll(entries, count, timeout);
}

int __ppoll_chk(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask,
                size_t capacity) {
    if (count > capacity / sizeof *entries) __chk_fail();
    return ppoll(entries, count, timeout, mask);
}

ssize_t preadv64v2(int fd, const iovec* parts, int count, off64_t offset, int flags) {
    return preadv2(fd, parts, count, offset, flags);
}

ssize_t pwritev64v2(int fd, const iovec* parts, int count, off64_t offset, int flags) {
    return pwritev2(fd, parts, count, offset, flags);
}

ssize_t sendfile64(int out, int in, off64_t* offset, size_t size) noexcept {
    return sendfile(out, in, offset, size);
}

FILE* freopen64(const char* path, const char* mode, FILE* stream) {
    return freopen(path, mode, stream);
}

}  // extern "C"
