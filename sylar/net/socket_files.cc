// Where a Socket meets the file system: sending files, and the paths of Unix sockets.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>

#include "sylar/base/parker.h"
#include "sylar/base/system_calls.h"
#include "sylar/io/held_calls.h"
#include "sylar/net/socket.h"
#include "sylar/net/socket_use.h"

namespace sylar {
namespace {

// sendfile has no MSG_NOSIGNAL. So the signal is blocked, and taken if the call may have raised it.
// The mask is the thread's: no other fiber may run meanwhile.
ssize_t TrySendFileWithoutSignal(int socket, int file, off_t& offset, size_t size) {
    const ThreadBlockingScope noSwitch;
    sigset_t pipe;
    sigset_t before;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
    ssize_t count = 0;
    do {  // Unlike send, sendfile gives way to a signal even when it does not wait.
        count = io::SendFile(socket, file, &offset, size, Deadline::Immediate());
    } while (count < 0 && errno == EINTR);

    const ErrnoGuard keepErrno;
    if (count != static_cast<ssize_t>(size)) detail::TakePendingSignal(pipe);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return count;
}

// A datagram probe tells a bound socket of any type (success or EPROTOTYPE) from a dead one, even
// if it does not listen yet, and its owner sees nothing.
bool IsDeadSocket(const UnixAddress& address) {
    struct stat status;
    if (lstat(address.getPath().c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
    const UniqueFd probe(detail::OpenSocket(
        AF_UNIX, SOCK_DGRAM | detail::kSocketCloseOnExec | detail::kSocketNonblocking, 0));
    return probe && connect(probe.get(), address.getAddr(), address.getAddrLen()) != 0 &&
           errno == ECONNREFUSED;
}

// Two servers that start together could both find the socket dead, and the slower one would remove
// the other's. They take turns. Whoever holds the lock for long is some other kind of program.
UniqueFd LockDirectoryOf(const std::string& path) {
    const std::string name = path.substr(0, path.rfind('/') + 1) + '.';
    UniqueFd directory(open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const Deadline patience = std::chrono::seconds(1);
    while (flock(directory.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (patience.expired() || !SleepFor(std::chrono::milliseconds(1))) break;
    }
    return directory;
}

}  // namespace

ssize_t Socket::sendFile(int file, off_t offset, size_t size, Timeout timeout) {
    const Use use(*this);
    if (!use) return -1;
    detail::FlushHeldSends();
    const Deadline deadline = sendDeadline(timeout);
    size_t total = 0;
    for (bool expired = false; total < size;) {
        const ssize_t count = TrySendFileWithoutSignal(m_fd, file, offset, size - total);
        if (count == 0) break;
        if (count > 0) total += count;
        if (total == size) break;
        if (!expired && (count > 0 || errno == ETIMEDOUT)) {
            // As in `send`, room that was too little to wake us gets one more try.
            if (io::Wait(m_fd, POLLOUT, deadline) >= 0) continue;
            expired = errno == ETIMEDOUT;
            if (expired) continue;
        }
        if (total == 0) return failed(-1, timeout);
        break;
    }
    return sent(static_cast<ssize_t>(total), timeout);
}

void detail::RemoveDeadSocket(const UnixAddress& address) {
    const UniqueFd turn = LockDirectoryOf(address.getPath());
    if (IsDeadSocket(address)) unlink(address.getPath().c_str());
}

bool detail::BindOverDeadSocket(int fd, const UnixAddress& address) {
    const UniqueFd turn = LockDirectoryOf(address.getPath());
    if (IsDeadSocket(address) && unlink(address.getPath().c_str()) != 0) return false;
    return bind(fd, address.getAddr(), address.getAddrLen()) == 0;
}

}  // namespace sylar
