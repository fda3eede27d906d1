#include "sylar/net/dead_socket.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sylar/base/parker.h"
#include "sylar/base/system_calls.h"
#include "sylar/base/unique_fd.h"

namespace sylar::detail {
namespace {

// A datagram probe tells a bound socket of any type (success or EPROTOTYPE) from a dead one, even
// if it does not listen yet, and its owner sees nothing.
bool IsDeadSocket(const UnixAddress& address) {
    struct stat status;
    if (lstat(address.getPath().c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
    const UniqueFd probe(
        OpenSocket(AF_UNIX, SOCK_DGRAM | kSocketCloseOnExec | kSocketNonblocking, 0));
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

void RemoveDeadSocket(const UnixAddress& address) {
    const UniqueFd turn = LockDirectoryOf(address.getPath());
    if (IsDeadSocket(address)) unlink(address.getPath().c_str());
}

bool BindOverDeadSocket(int fd, const UnixAddress& address) {
    const UniqueFd turn = LockDirectoryOf(address.getPath());
    if (IsDeadSocket(address) && unlink(address.getPath().c_str()) != 0) return false;
    return bind(fd, address.getAddr(), address.getAddrLen()) == 0;
}

}  // namespace sylar::detail
