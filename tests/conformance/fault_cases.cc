// Arguments that the kernel refuses.
#include <poll.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <climits>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

/// Memory that cannot be read or written, at an address that the compiler does not know.
template <class T>
static T* Forbidden() {
    return static_cast<T*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

CASE(fault_bad_buffers_give_efault_and_lose_nothing) {
    for (const Pair p : {TcpPair(), UnixPair(), PipePair()}) {
        CHECK_FAILS(write(p.b, Forbidden<char>(), 4), EFAULT);
        Task writer = PutAfter(10, p.b, "kept");
        CHECK_FAILS(read(p.a, Forbidden<char>(), 4), EFAULT);
        CHECK(Get(p.a) == "kept");
    }
}

CASE(fault_bad_descriptions_give_efault) {
    if (kIsSanitized) return;  // The sanitizers read them first.
    Pair p = TcpPair();
    CHECK_FAILS(sendmsg(p.a, Forbidden<msghdr>(), 0), EFAULT);
    CHECK_FAILS(recvmsg(p.a, Forbidden<msghdr>(), 0), EFAULT);
    CHECK_FAILS(poll(Forbidden<pollfd>(), 1, -1), EFAULT);
    CHECK_FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), Forbidden<sockaddr>(), 16), EFAULT);
    void* volatile null = nullptr;
    CHECK_FAILS(readv(p.a, static_cast<iovec*>(null), 1), EFAULT);
    CHECK_FAILS(writev(p.a, static_cast<iovec*>(null), 1), EFAULT);
    CHECK_FAILS(recvmsg(p.a, static_cast<msghdr*>(null), MSG_WAITALL), EFAULT);
    CHECK_FAILS(nanosleep(static_cast<timespec*>(null), nullptr), EFAULT);
    msghdr withoutParts{};
    withoutParts.msg_iovlen = 1;
    CHECK_FAILS(recvmsg(p.a, &withoutParts, MSG_WAITALL), EFAULT);
}

CASE(fault_wrong_descriptors_and_counts) {
    Pair pipe = PipePair(), sockets = TcpPair();
    char byte = 0;
    CHECK_FAILS(read(pipe.b, &byte, 1), EBADF);
    CHECK_FAILS(write(pipe.a, &byte, 1), EBADF);
    CHECK_FAILS(read(-1, &byte, 1), EBADF);
    CHECK_FAILS(read(INT_MAX, &byte, 1), EBADF);
    CHECK_FAILS(recv(pipe.a, &byte, 1, 0), ENOTSOCK);
    CHECK_FAILS(accept(pipe.a, nullptr, nullptr), ENOTSOCK);
    CHECK_FAILS(accept(sockets.a, nullptr, nullptr), EINVAL);
    CHECK_FAILS(accept(UdpPair().a, nullptr, nullptr), EOPNOTSUPP);
    CHECK_FAILS(accept4(Listener(AF_INET).fd, nullptr, nullptr, -1), EINVAL);
    CHECK_FAILS(read(Listener(AF_INET).fd, &byte, 1), ENOTCONN);
    CHECK_FAILS(Listener(AF_INET).connectFrom(sockets.a), EISCONN);
    static iovec parts[IOV_MAX + 1];
    CHECK_FAILS(readv(sockets.a, parts, IOV_MAX + 1), EINVAL);
}

}  // namespace sylar::conformance
