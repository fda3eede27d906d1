// splice, tee and sendfile. SPLICE_F_NONBLOCK keeps the pipe from blocking, but not the other end,
// so that is asked only for what it is known to have or to have room for.
#include <fcntl.h>
#include <linux/sock_diag.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include <climits>

#include "sylar/hook/gate.h"
#include "sylar/io/fd_call.h"
#include "sylar/io/user_memory.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

FdKind KindOf(int fd) noexcept { return FdContext::Of(fd).kind(fd); }

/// How much a blocking `out` will take at once.
size_t RoomIn(FdCall& out) noexcept {
    uint32_t memory[SK_MEMINFO_VARS] = {};
    socklen_t size = sizeof memory;
    const short state = PollOnce(out.fd(), POLLOUT);
    if (!IsStreamSocket(out.kind()) || state & (POLLERR | POLLHUP) ||
        getsockopt(out.fd(), SOL_SOCKET, SO_MEMINFO, memory, &size) != 0) {
        return state == 0 ? 0 : (IsSocket(out.kind()) ? SIZE_MAX : PIPE_BUF);
    }
    // A socket blocks when it is full at the start of a segment. Half is left for its own overhead.
    constexpr size_t kLeastSegment = 512;
    const size_t used = std::max(memory[SK_MEMINFO_WMEM_ALLOC], memory[SK_MEMINFO_WMEM_QUEUED]);
    const size_t capacity = memory[SK_MEMINFO_SNDBUF];
    return used < capacity ? std::max((capacity - used) / 2, kLeastSegment) : 0;
}

/// One call that moves data between two descriptors, of which at least one is a pipe.
class PipeTransfer {
public:
    PipeTransfer(int in, int out, unsigned flags) noexcept
        : m_in(in, POLLIN, {}), m_out(out, POLLOUT, {}) {
        for (FdCall* end : {&m_in, &m_out}) {
            if (end->kind() == FdKind::pipe && end->isNonblocking()) flags |= SPLICE_F_NONBLOCK;
        }
        m_pipesWait = !(flags & SPLICE_F_NONBLOCK);
    }

    /// `move` takes a size, and is the system call with SPLICE_F_NONBLOCK.
    template <class Move>
    ssize_t run(size_t size, Move move) noexcept {
        for (size_t total = 0;;) {
            const auto attempt = [&] { return moveWithoutBlocking(size - total, move); };
            const ssize_t moved = m_in.once([&] { return m_out.once(attempt); });
            if (moved > 0) total += moved;
            const int failure = moved >= 0 ? 0 : (errno == EAGAIN ? wait(total > 0) : errno);
            if (failure && total == 0) return FailWith(failure);
            // A blocking stream takes all that the pipe has, and that may need several moves.
            const bool more = moved > 0 && total < size && IsStreamSocket(m_out.kind());
            if (failure || (moved >= 0 && !more)) return m_in.partial(total);
        }
    }

private:
    static bool CouldBlock(FdCall& end) noexcept {
        return end.kind() != FdKind::pipe && end.kind() != FdKind::file && !end.isNonblocking();
    }

    template <class Move>
    ssize_t moveWithoutBlocking(size_t size, Move move) noexcept {
        if (CouldBlock(m_in) && !PollOnce(m_in.fd(), POLLIN)) return FailWith(EAGAIN);
        if (CouldBlock(m_out)) size = std::min(size, RoomIn(m_out));
        return size > 0 ? move(size) : FailWith(EAGAIN);
    }

    /// Waits for the end that is not ready. The kernel looks at a pipe first. Returns 0 or an
    /// errno.
    int wait(bool begun) noexcept {
        const bool inReady = PollOnce(m_in.fd(), POLLIN);
        const bool outReady = PollOnce(m_out.fd(), POLLOUT);
        const bool forOut = !outReady && (inReady || m_in.kind() != FdKind::pipe);
        if (inReady && outReady) return m_out.pause();
        FdCall& end = forOut ? m_out : m_in;
        // A Unix socket, unlike TCP, takes the pipe's mode for its own when it is read.
        const bool likePipe =
            end.kind() == FdKind::pipe || (!forOut && end.kind() == FdKind::stream_socket);
        if ((likePipe && !m_pipesWait) || (begun && !forOut)) return EAGAIN;
        const int failure = end.wait();
        return failure == 0 && begun && end.wasReset() ? EPIPE : failure;
    }

    FdCall m_in;
    FdCall m_out;
    bool m_pipesWait;
};

/// False where the kernel will refuse the arguments, or has nothing to do.
bool IsPipeTransfer(int in, const off_t* inOffset, int out, const off_t* outOffset, size_t size) {
    const FdKind from = KindOf(in);
    const FdKind to = KindOf(out);
    return size > 0 && (from == FdKind::pipe || to == FdKind::pipe) &&
           (!inOffset || from == FdKind::file) && (!outOffset || to == FdKind::file);
}

}  // namespace

extern "C" {

ssize_t splice(int in, off64_t* inOffset, int out, off64_t* outOffset, size_t size,
               unsigned flags) {
    if (!ParksForTransfer() || !IsPipeTransfer(in, inOffset, out, outOffset, size)) {
        return SYLAR_LIBC(splice)(in, inOffset, out, outOffset, size, flags);
    }
    return PipeTransfer(in, out, flags).run(size, [&](size_t most) {
        return SYLAR_LIBC(splice)(in, inOffset, out, outOffset, most, flags | SPLICE_F_NONBLOCK);
    });
}

ssize_t tee(int in, int out, size_t size, unsigned flags) {
    if (!ParksForTransfer() || size == 0 || KindOf(in) != FdKind::pipe ||
        KindOf(out) != FdKind::pipe) {
        return SYLAR_LIBC(tee)(in, out, size, flags);
    }
    return PipeTransfer(in, out, flags).run(size, [&](size_t most) {
        return SYLAR_LIBC(tee)(in, out, most, flags | SPLICE_F_NONBLOCK);
    });
}

ssize_t sendfile(int out, int in, off_t* offset, size_t size) noexcept {
    if (!ParksForTransfer() || KindOf(in) == FdKind::pipe) {
        return SYLAR_LIBC(sendfile)(out, in, offset, size);
    }
    // Into a pipe it is a splice: it reads sockets too, and stops when the pipe is full.
    if (KindOf(out) == FdKind::pipe) return splice(in, offset, out, nullptr, size, 0);
    return io::SendFile(out, in, offset, size, kAsDescriptorSays);
}

}  // extern "C"
