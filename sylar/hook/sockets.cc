// Making, connecting and configuring sockets.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "sylar/hook/connect.h"
#include "sylar/hook/tracking.h"
#include "sylar/io/fd_call.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

FdKind KindOfSocket(int domain, int type, int protocol) noexcept {
    if ((type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM) return FdKind::message_socket;
    const bool internet = domain == AF_INET || domain == AF_INET6;
    return internet && (protocol == 0 || protocol == IPPROTO_TCP) ? FdKind::tcp
                                                                  : FdKind::stream_socket;
}

}  // namespace

extern "C" {

int socket(int domain, int type, int protocol) noexcept {
    const int fd = SYLAR_LIBC(socket)(domain, type, protocol);
    return NoteCreated(fd, KindOfSocket(domain, type, protocol));
}

int socketpair(int domain, int type, int protocol, int ends[2]) noexcept {
    if (SYLAR_LIBC(socketpair)(domain, type, protocol, ends) != 0) return -1;
    for (const int end : {ends[0], ends[1]}) NoteCreated(end, KindOfSocket(domain, type, protocol));
    return 0;
}

int connect(int fd, const sockaddr* peer, socklen_t size) {
    if (!ParksForTransfer()) return SYLAR_LIBC(connect)(fd, peer, size);
    return io::Connect(fd, peer, size, kAsDescriptorSays);
}

int connect_with_timeout(int fd, const sockaddr* peer, socklen_t size, uint64_t milliseconds) {
    return io::Connect(fd, peer, size, Deadline(Milliseconds(milliseconds)));
}

int accept4(int fd, sockaddr* peer, socklen_t* size, int flags) {
    if (ParksForTransfer()) return io::Accept(fd, peer, size, flags, kAsDescriptorSays);
    // From now on a fiber that finds a connection there may lose it to this thread.
    if (FdContext* listener = t_threadBlocking ? nullptr : TrackedEntry(fd)) {
        listener->share();
        const Spinlock::Lock turn(listener->acceptTurn());
    }
    return NoteCreated(SYLAR_LIBC(accept4)(fd, peer, size, flags), FdKind::unknown);
}

int accept(int fd, sockaddr* peer, socklen_t* size) { return accept4(fd, peer, size, 0); }

int setsockopt(int fd, int level, int option, const void* value, socklen_t size) noexcept {
    if (SYLAR_LIBC(setsockopt)(fd, level, option, value, size) != 0) return -1;
    if (level == SOL_SOCKET) NoteModeChanged(fd);
    if (level == SOL_SOCKET && option == SO_RCVLOWAT) g_lowWaterMarksAreUsed = true;
    if (level == SOL_SOCKET && option == SO_LINGER && Lingers(*static_cast<const linger*>(value))) {
        g_lingeringIsUsed = true;
    }
    if (level == IPPROTO_TCP && option == TCP_ULP) {
        if (FdContext* entry = TrackedEntry(fd)) entry->distrustShortReads();
    }
    return 0;
}

}  // extern "C"
