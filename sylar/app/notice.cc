#include "sylar/app/notice.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cstring>

#include "sylar/app/os_error.h"

namespace sylar::detail {
namespace {

constexpr size_t kLongestNotice = 4000;  // systemd drops one that exceeds PIPE_BUF.

// No exec can come in between: only a supervisor gets here, and it forks from this same thread.
UniqueFd CloseOnExec(int fd) {
    if (fd >= 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
    return UniqueFd(fd);
}

// The arguments of one sendmsg or recvmsg.
struct NoticeMessage {
    NoticeMessage(const char* text, size_t size) : bytes{const_cast<char*>(text), size} {
        header.msg_iov = &bytes;
        header.msg_iovlen = 1;
    }
    NoticeMessage(const NoticeMessage&) = delete;

    void makeRoomForDescriptor() {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }

    iovec bytes;
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{};
};

}  // namespace

std::pair<UniqueFd, UniqueFd> MakeNoticeChannel() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) {
        ThrowErrno("make a socket pair");
    }
    return {CloseOnExec(ends[0]), CloseOnExec(ends[1])};
}

void SendNotice(int socket, std::string_view text, int attachment) noexcept {
    NoticeMessage message(text.data(), std::min(text.size(), kLongestNotice));
    if (attachment >= 0) {
        message.makeRoomForDescriptor();
        cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof attachment);
        std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
    }
    while (sendmsg(socket, &message.header, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
}

std::optional<Notice> ReceiveNotice(int socket) {
    char text[kLongestNotice] = {};
    NoticeMessage message(text, sizeof text);
    message.makeRoomForDescriptor();
    const ssize_t size = recvmsg(socket, &message.header, MSG_DONTWAIT);
    if (size == 0) errno = EPIPE;
    if (size <= 0) return std::nullopt;

    int attachment = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message.header)) {
        std::memcpy(&attachment, CMSG_DATA(rights), sizeof attachment);
    }
    return Notice{std::string(text, size), CloseOnExec(attachment)};
}

}  // namespace sylar::detail
