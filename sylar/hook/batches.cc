// recvmmsg and sendmmsg. Datagrams go in batches that cannot block, and streams one by one.
#include <sys/socket.h>
#include <sys/uio.h>

#include "sylar/hook/timeouts.h"
#include "sylar/hook/tracking.h"
#include "sylar/io/fd_call.h"
#include "sylar/io/iovec_cursor.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

bool IsStream(int fd) noexcept { return IsStreamSocket(FdContext::Of(fd).kind(fd)); }

/// Repeats `step`, which moves at least one message or fails. A failure after the first is dropped.
template <class Step, class Enough>
int MoveMessages(unsigned count, Step step, Enough enough) noexcept {
    const int callersErrno = errno;
    unsigned done = 0;
    do {
        const int moved = step(done);
        if (moved < 0 && done == 0) return -1;
        if (moved <= 0) break;
        done += moved;
    } while (done < count && !enough(done));
    errno = callersErrno;
    return static_cast<int>(done);
}

int CountOne(mmsghdr& message, ssize_t size) noexcept {
    if (size < 0) return -1;
    message.msg_len = size;
    return 1;
}

// As in the kernel, the time is looked at only when a message has come.
int ReceiveMessages(int fd, mmsghdr* messages, unsigned count, int flags, timespec* left) noexcept {
    const Deadline end = DeadlineAfter(left);
    const auto noteTime = [&] { return left ? &(*left = ToTimespec(end.remaining())) : nullptr; };
    const bool oneByOne = IsStream(fd) && !(flags & MSG_WAITFORONE);
    const auto receiveOne = [&](unsigned done) {
        const int own = flags & MSG_WAITFORONE && done > 0 ? MSG_DONTWAIT : 0;
        mmsghdr& next = messages[done];
        return CountOne(next, io::RecvMsg(fd, &next.msg_hdr, (flags & ~MSG_WAITFORONE) | own));
    };
    const auto step = [&](unsigned done) -> int {
        if (oneByOne || flags & (MSG_OOB | MSG_ERRQUEUE)) return receiveOne(done);
        FdCall call(fd, POLLIN, {});
        const ssize_t got = call.run([&] {
            // An error that follows some messages belongs to the next call.
            if (done > 0 && PollOnce(fd, 0) & POLLERR) return 0;
            return recvmmsg(fd, messages + done, count - done, flags | MSG_DONTWAIT, noteTime());
        });
        return call.metShutdown(got) ? receiveOne(done) : static_cast<int>(got);
    };
    const int got = MoveMessages(count, step,
                                 [&](unsigned) { return flags & MSG_WAITFORONE || end.expired(); });
    if (got > 0) noteTime();
    return got;
}

int SendMessages(int fd, mmsghdr* messages, unsigned count, int flags) noexcept {
    const bool stream = IsStream(fd);
    const auto step = [&](unsigned done) -> int {
        if (!stream) {
            auto batch = [&] {
                return SYLAR_LIBC(sendmmsg)(fd, messages + done, count - done,
                                            flags | MSG_DONTWAIT);
            };
            const ssize_t sent = FdCall(fd, POLLOUT, {}).once(batch);
            if (sent >= 0 || errno != EAGAIN) return static_cast<int>(sent);
        }
        return CountOne(messages[done], io::SendMsg(fd, &messages[done].msg_hdr, flags));
    };
    return MoveMessages(std::min<unsigned>(count, UIO_MAXIOV), step, [&](unsigned done) {
        const mmsghdr& last = messages[done - 1];
        return last.msg_len < TotalSize(PartsOf(last.msg_hdr));
    });
}

}  // namespace

extern "C" {

int recvmmsg(int fd, mmsghdr* messages, unsigned count, int flags, timespec* timeout) {
    if (!ParksForTransfer() || flags & MSG_DONTWAIT || count == 0 || !IsPlausible(messages) ||
        (timeout && !IsValidTime(timeout))) {
        return SYLAR_LIBC(recvmmsg)(fd, messages, count, flags, timeout);
    }
    return ReceiveMessages(fd, messages, count, flags, timeout);
}

int sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags) {
    const int sent = ParksForTransfer() && count > 0 && IsPlausible(messages)
                         ? SendMessages(fd, messages, count, flags)
                         : SYLAR_LIBC(sendmmsg)(fd, messages, count, flags);
    for (int index = 0; index < sent; ++index) NoteDescriptorsSent(messages[index].msg_hdr);
    return sent;
}

}  // extern "C"
