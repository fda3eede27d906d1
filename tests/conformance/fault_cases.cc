// Arguments that the kernel refuses.
#include <linux/futex.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <climits>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

/// Memory that cannot be read or written, just after some that can.
template <class T>
static T* Forbidden() {
    const size_t page = getpagesize();
    void* const pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    return reinterpret_cast<T*>(static_cast<char*>(pages) + page);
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
    const Pair p = TcpPair();
    for (void* volatile bad : {Forbidden<void>(), static_cast<void*>(nullptr)}) {
        for (const Pair each : {p, UdpPair(), PipePair(), Pair{TempFile(""), TempFile("")}}) {
            CHECK_FAILS(readv(each.a, static_cast<iovec*>(bad), 1), EFAULT);
            CHECK_FAILS(writev(each.b, static_cast<iovec*>(bad), 1), EFAULT);
        }
        msghdr withBadParts{nullptr, 0, static_cast<iovec*>(bad), 1, nullptr, 0, 0};
        for (msghdr* message : {static_cast<msghdr*>(bad), &withBadParts}) {
            CHECK_FAILS(sendmsg(p.a, message, 0), EFAULT);
            CHECK_FAILS(recvmsg(p.a, message, 0), EFAULT);
            CHECK_FAILS(recvmsg(p.a, message, MSG_WAITALL), EFAULT);
        }
        CHECK_FAILS(recvmmsg(p.a, static_cast<mmsghdr*>(bad), 1, MSG_WAITALL, nullptr), EFAULT);
        CHECK_FAILS(sendmmsg(p.a, static_cast<mmsghdr*>(bad), 1, 0), EFAULT);
        CHECK_FAILS(poll(static_cast<pollfd*>(bad), 1, -1), EFAULT);
        CHECK_FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), static_cast<sockaddr*>(bad), 16),
                    EFAULT);
        CHECK_FAILS(nanosleep(static_cast<timespec*>(bad), nullptr), EFAULT);
        CHECK_FAILS(syscall(SYS_futex, bad, FUTEX_WAIT, 0, nullptr), EFAULT);
    }
    CHECK_FAILS(select(p.a + 1, Forbidden<fd_set>(), nullptr, nullptr, nullptr), EFAULT);
    timeval noTime{};
    auto* const unread = reinterpret_cast<fd_set*>(Forbidden<fd_mask>() + 1);
    CHECK(select(0, unread, nullptr, nullptr, &noTime) == 0);
    CHECK_FAILS(ppoll(nullptr, 0, nullptr, Forbidden<sigset_t>()), EFAULT);
    uint32_t word = 0;
    CHECK_FAILS(syscall(SYS_futex, &word, FUTEX_WAIT, 0, Forbidden<timespec>()), EFAULT);
}

CASE(fault_array_that_runs_off_its_mapping_gives_efault) {
    if (kIsSanitized) return;  // The sanitizers read it first.
    const Pair p = UnixPair();
    char byte = 0;
    iovec* const last = Forbidden<iovec>() - 1;
    *last = {&byte, 1};
    CHECK_FAILS(readv(p.a, last, 2), EFAULT);
    Task writer = PutAfter(10, p.b, "x");
    CHECK(readv(p.a, last, 1) == 1 && byte == 'x');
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
    CHECK_FAILS(select(-1, nullptr, nullptr, nullptr, nullptr), EINVAL);
    static iovec parts[IOV_MAX + 1];
    CHECK_FAILS(readv(sockets.a, parts, IOV_MAX + 1), EINVAL);
}

}  // namespace sylar::conformance
