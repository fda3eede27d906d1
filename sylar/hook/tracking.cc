#include "sylar/hook/tracking.h"

#include <unistd.h>

#include <climits>
#include <cstring>

#include "sylar/base/errno_guard.h"

namespace sylar::detail {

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

void CloseTracked(unsigned first, unsigned last) noexcept {
    if (InBareChild()) return;
    const ErrnoGuard keepErrno;
    last = std::min<unsigned>(last, INT_MAX);
    for (unsigned fd = first; (fd = FdContext::NextInUse(fd, last)) <= last; ++fd) {
        close(static_cast<int>(fd));
    }
}

}  // namespace sylar::detail
