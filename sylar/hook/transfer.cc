// The calls that read, write, receive and send.
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sylar/hook/tracking.h"

using namespace sylar;
using namespace sylar::detail;

extern "C" {

ssize_t read(int fd, void* buffer, size_t size) {
    if (!ParksForTransfer()) return SYLAR_LIBC(read)(fd, buffer, size);
    return io::Read(fd, buffer, size, kAsDescriptorSays);
}

ssize_t readv(int fd, const iovec* parts, int count) {
    if (!ParksForTransfer()) return SYLAR_LIBC(readv)(fd, parts, count);
    return io::ReadV(fd, parts, count, kAsDescriptorSays);
}

// With an offset of -1 these two are readv and writev, and any other is for files alone.
ssize_t preadv2(int fd, const iovec* parts, int count, off_t offset, int flags) {
    if (offset == -1 && flags == 0) return readv(fd, parts, count);
    return SYLAR_LIBC(preadv2)(fd, parts, count, offset, flags);
}

ssize_t pwritev2(int fd, const iovec* parts, int count, off_t offset, int flags) {
    if (offset == -1 && flags == 0) return writev(fd, parts, count);
    return SYLAR_LIBC(pwritev2)(fd, parts, count, offset, flags);
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
    if (!ParksForTransfer()) return SYLAR_LIBC(recv)(fd, buffer, size, flags);
    return io::Recv(fd, buffer, size, flags, kAsDescriptorSays);
}

ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* from, socklen_t* room) {
    if (!ParksForTransfer()) return SYLAR_LIBC(recvfrom)(fd, buffer, size, flags, from, room);
    return io::RecvFrom(fd, buffer, size, flags, from, room, kAsDescriptorSays);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
    if (!ParksForTransfer()) return SYLAR_LIBC(recvmsg)(fd, message, flags);
    return io::RecvMsg(fd, message, flags, kAsDescriptorSays);
}

ssize_t write(int fd, const void* data, size_t size) {
    if (!ParksForTransfer()) return SYLAR_LIBC(write)(fd, data, size);
    return io::Write(fd, data, size, kAsDescriptorSays);
}

ssize_t writev(int fd, const iovec* parts, int count) {
    if (!ParksForTransfer()) return SYLAR_LIBC(writev)(fd, parts, count);
    return io::WriteV(fd, parts, count, kAsDescriptorSays);
}

ssize_t send(int fd, const void* data, size_t size, int flags) {
    if (!ParksForTransfer()) return SYLAR_LIBC(send)(fd, data, size, flags);
    return io::Send(fd, data, size, flags, kAsDescriptorSays);
}

ssize_t sendto(int fd, const void* data, size_t size, int flags, const sockaddr* to,
               socklen_t toSize) {
    if (!ParksForTransfer()) return SYLAR_LIBC(sendto)(fd, data, size, flags, to, toSize);
    return io::SendTo(fd, data, size, flags, to, toSize, kAsDescriptorSays);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
    const ssize_t sent = ParksForTransfer() ? io::SendMsg(fd, message, flags)
                                            : SYLAR_LIBC(sendmsg)(fd, message, flags);
    if (sent >= 0) NoteDescriptorsSent(*message);
    return sent;
}

int eventfd_read(int fd, eventfd_t* value) {
    return read(fd, value, sizeof *value) == sizeof *value ? 0 : -1;
}

int eventfd_write(int fd, eventfd_t value) {
    return write(fd, &value, sizeof value) == sizeof value ? 0 : -1;
}

}  // extern "C"
