// The calls that read, write, receive and send.
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "sylar/hook/tracking.h"
#include "sylar/io/user_memory.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// For a message that the kernel has accepted, and so has found well formed.
void NoteDescriptorsSent(const msghdr& sent) noexcept {
    auto* message = const_cast<msghdr*>(&sent);
    for (cmsghdr* part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int fd = -1;
            std::memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            NoteShared(fd);
        }
    }
}

msghdr AddressedMessage(iovec& part, const sockaddr* address, socklen_t size) noexcept {
    msghdr message{};
    message.msg_name = const_cast<sockaddr*>(address);
    message.msg_namelen = size;
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    return message;
}

}  // namespace

extern "C" {

ssize_t read(int fd, void* buffer, size_t size) {
    if (!ParksOn(fd)) return SYLAR_LIBC(read)(fd, buffer, size);
    return io::Read(fd, buffer, size, kAsDescriptorSays);
}

ssize_t readv(int fd, const iovec* parts, int count) {
    if (!ParksOn(fd)) return SYLAR_LIBC(readv)(fd, parts, count);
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
    if (!ParksOn(fd)) return SYLAR_LIBC(recv)(fd, buffer, size, flags);
    return io::Recv(fd, buffer, size, flags, kAsDescriptorSays);
}

ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* from, socklen_t* room) {
    if (!ParksOn(fd)) return SYLAR_LIBC(recvfrom)(fd, buffer, size, flags, from, room);
    if (!from || !IsPlausible(room)) {
        const ssize_t got = io::Recv(fd, buffer, size, flags);
        return from && got >= 0 ? FailWith(EFAULT) : got;
    }
    iovec part{buffer, size};
    msghdr message = AddressedMessage(part, from, *room);
    const ssize_t got = io::RecvMsg(fd, &message, flags);
    if (got >= 0) *room = message.msg_namelen;
    return got;
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
    if (!ParksOn(fd)) return SYLAR_LIBC(recvmsg)(fd, message, flags);
    return io::RecvMsg(fd, message, flags, kAsDescriptorSays);
}

ssize_t write(int fd, const void* data, size_t size) {
    if (!ParksOn(fd)) return SYLAR_LIBC(write)(fd, data, size);
    return io::Write(fd, data, size, kAsDescriptorSays);
}

ssize_t writev(int fd, const iovec* parts, int count) {
    if (!ParksOn(fd)) return SYLAR_LIBC(writev)(fd, parts, count);
    return io::WriteV(fd, parts, count, kAsDescriptorSays);
}

ssize_t send(int fd, const void* data, size_t size, int flags) {
    if (!ParksOn(fd)) return SYLAR_LIBC(send)(fd, data, size, flags);
    return io::Send(fd, data, size, flags, kAsDescriptorSays);
}

ssize_t sendto(int fd, const void* data, size_t size, int flags, const sockaddr* to,
               socklen_t toSize) {
    // sendto refuses an address that is too long, whereas sendmsg would cut it.
    if (!ParksOn(fd) || (to && toSize > sizeof(sockaddr_storage))) {
        return SYLAR_LIBC(sendto)(fd, data, size, flags, to, toSize);
    }
    if (!to) return io::Send(fd, data, size, flags, kAsDescriptorSays);
    iovec part{const_cast<void*>(data), size};
    const msghdr message = AddressedMessage(part, to, toSize);
    return io::SendMsg(fd, &message, flags);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
    const ssize_t sent =
        ParksOn(fd) ? io::SendMsg(fd, message, flags) : SYLAR_LIBC(sendmsg)(fd, message, flags);
    if (sent >= 0) NoteDescriptorsSent(*message);
    return sent;
}

ssize_t sendfile(int out, int in, off_t* offset, size_t size) noexcept {
    if (!ParksOn(out)) return SYLAR_LIBC(sendfile)(out, in, offset, size);
    return io::SendFile(out, in, offset, size, kAsDescriptorSays);
}

int eventfd_read(int fd, eventfd_t* value) {
    return read(fd, value, sizeof *value) == sizeof *value ? 0 : -1;
}

int eventfd_write(int fd, eventfd_t value) {
    return write(fd, &value, sizeof value) == sizeof value ? 0 : -1;
}

}  // extern "C"
