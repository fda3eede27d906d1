#undef _FORTIFY_SOURCE
#include "tests/soak/faults/faults.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

// The lookup is cached without a static's guard, which the hooks may replace.
#define LIBC(name) reinterpret_cast<decltype(&(name))>(Next<__LINE__>(#name))

namespace {

constinit soak::Faults g_faults;

template <int Site>
void* Next(const char* name) {
    static constinit std::atomic<void*> found{nullptr};
    if (!found) found = dlsym(RTLD_NEXT, name);
    return found;
}

uint32_t Roll() {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    const uint64_t state = g_faults.dice.fetch_add(kOdd, std::memory_order_relaxed);
    return (state ^ state >> 29) * kOdd >> 32;
}

bool Strikes(soak::Fault& fault) {
    const uint32_t oneIn = fault.oneIn;
    if (oneIn == 0 || Roll() % oneIn != 0) return false;
    ++fault.strikes;
    return true;
}

bool Fails(soak::Fault& fault, int error) {
    if (!Strikes(fault)) return false;
    errno = error;
    return true;
}

bool Interrupted() { return Fails(g_faults.interrupted, EINTR); }
bool NoMemory() { return Fails(g_faults.noMemory, ENOMEM); }

size_t Shortened(size_t size) {
    return size > 1 && Strikes(g_faults.shortWrite) ? 1 + Roll() % (size - 1) : size;
}

}  // namespace

soak::Faults& soak::InjectedFaults() { return g_faults; }

extern "C" {

int accept4(int fd, sockaddr* peer, socklen_t* size, int flags) {
    return NoMemory() ? -1 : LIBC(accept4)(fd, peer, size, flags);
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
    return NoMemory() ? -1 : LIBC(recv)(fd, buffer, size, flags);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
    return NoMemory() ? -1 : LIBC(recvmsg)(fd, message, flags);
}

ssize_t send(int fd, const void* data, size_t size, int flags) {
    return NoMemory() ? -1 : LIBC(send)(fd, data, Shortened(size), flags);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
    if (NoMemory()) return -1;
    msghdr shorter = *message;
    iovec first = message->msg_iovlen > 0 ? message->msg_iov[0] : iovec{};
    if (const size_t size = Shortened(first.iov_len); size < first.iov_len) {
        first.iov_len = size;
        shorter.msg_iov = &first;
        shorter.msg_iovlen = 1;
    } else if (first.iov_len > 0) {
        shorter.msg_iovlen = Shortened(message->msg_iovlen);
    }
    return LIBC(sendmsg)(fd, &shorter, flags);
}

ssize_t sendfile(int out, int in, off_t* offset, size_t size) noexcept {
    return Interrupted() || NoMemory() ? -1 : LIBC(sendfile)(out, in, offset, Shortened(size));
}

int epoll_ctl(int poller, int operation, int fd, epoll_event* event) noexcept {
    if (operation == EPOLL_CTL_ADD && NoMemory()) return -1;
    return LIBC(epoll_ctl)(poller, operation, fd, event);
}

int epoll_wait(int poller, epoll_event* events, int most, int timeout) {
    return Interrupted() ? -1 : LIBC(epoll_wait)(poller, events, most, timeout);
}

// The kernel allocates only for a long list.
int poll(pollfd* entries, nfds_t count, int timeout) {
    return Interrupted() || (count > 30 && NoMemory()) ? -1 : LIBC(poll)(entries, count, timeout);
}

int ppoll(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask) {
    if (Interrupted() || (count > 30 && NoMemory())) return -1;
    return LIBC(ppoll)(entries, count, timeout, mask);
}

int select(int count, fd_set* read, fd_set* write, fd_set* urgent, timeval* timeout) {
    return Interrupted() || NoMemory() ? -1 : LIBC(select)(count, read, write, urgent, timeout);
}

int pselect(int count, fd_set* read, fd_set* write, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
    if (Interrupted() || NoMemory()) return -1;
    return LIBC(pselect)(count, read, write, urgent, timeout, mask);
}

}  // extern "C"
