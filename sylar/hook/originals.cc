#include "sylar/hook/originals.h"

#include "sylar/hook/gate.h"
#include "sylar/hook/variadic.h"

namespace {

// They go through the hooks, because a close or a change of mode must not go unnoticed.
template <auto hook, class Return, class... Arguments>
Return WithoutParking(Arguments... arguments) {
    const sylar::ThreadBlockingScope blocking;
    return hook(arguments...);
}

int FcntlWithoutParking(int fd, int command, ...) {
    SYLAR_READ_OPTIONAL_ARGUMENT(argument, command);
    return WithoutParking<fcntl, int>(fd, command, argument);
}

}  // namespace

#define SYLAR_DEFINE_ORIGINAL(name) constinit decltype(name##_f) name##_f = WithoutParking<name>

SYLAR_DEFINE_ORIGINAL(sleep);
SYLAR_DEFINE_ORIGINAL(usleep);
SYLAR_DEFINE_ORIGINAL(nanosleep);
SYLAR_DEFINE_ORIGINAL(socket);
SYLAR_DEFINE_ORIGINAL(connect);
SYLAR_DEFINE_ORIGINAL(accept);
SYLAR_DEFINE_ORIGINAL(read);
SYLAR_DEFINE_ORIGINAL(readv);
SYLAR_DEFINE_ORIGINAL(recv);
SYLAR_DEFINE_ORIGINAL(recvfrom);
SYLAR_DEFINE_ORIGINAL(recvmsg);
SYLAR_DEFINE_ORIGINAL(write);
SYLAR_DEFINE_ORIGINAL(writev);
SYLAR_DEFINE_ORIGINAL(send);
SYLAR_DEFINE_ORIGINAL(sendto);
SYLAR_DEFINE_ORIGINAL(sendmsg);
SYLAR_DEFINE_ORIGINAL(close);
SYLAR_DEFINE_ORIGINAL(getsockopt);
SYLAR_DEFINE_ORIGINAL(setsockopt);
constinit decltype(fcntl_f) fcntl_f = FcntlWithoutParking;
constinit decltype(ioctl_f) ioctl_f = ioctl;

int connect_with_timeout(int fd, const sockaddr* peer, socklen_t size, uint64_t milliseconds) {
    return sylar::io::Connect(fd, peer, size, sylar::Deadline(sylar::Milliseconds(milliseconds)));
}
