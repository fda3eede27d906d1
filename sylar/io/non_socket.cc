#include "sylar/io/non_socket.h"

#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <climits>

#include "sylar/base/spinlock.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/io/off_worker.h"
#include "sylar/io/platform.h"

namespace sylar::detail {
namespace {

using Buffers = std::span<const iovec>;
using VectorCall = ssize_t (*)(int, const iovec*, int);

ssize_t Transfer(VectorCall transfer, FdCall& call, Buffers parts) noexcept {
    return transfer(call.fd(), parts.data(), static_cast<int>(parts.size()));
}

/// Keeps other workers from using up a descriptor's readiness between a look and the transfer that
/// relies on it, which would then block its worker. Another process still can, so nobody waits long
/// for a holder.
class TransferTurn {
public:
    explicit TransferTurn(const FdCall& call) noexcept
        : m_lock(s_locks[(2 * call.fd() + (call.direction() == POLLIN)) % s_locks.size()]),
          m_held(m_lock.try_lock()) {
        if (m_held) return;
        const Deadline patience = std::chrono::milliseconds(100);
        do {
            sched_yield();
            m_held = m_lock.try_lock();
        } while (!m_held && !patience.expired());
    }
    TransferTurn(const TransferTurn&) = delete;
    TransferTurn& operator=(const TransferTurn&) = delete;
    ~TransferTurn() {
        if (m_held) m_lock.unlock();
    }

private:
    static inline std::array<Spinlock, 2048> s_locks;
    static inline const int kForkHandler =
        pthread_atfork(nullptr, nullptr, [] { std::construct_at(&s_locks); });

    Spinlock& m_lock;
    bool m_held;
};

/// One attempt: `withoutWaiting` if the kernel has that for this descriptor, or else `plain`.
template <class Plain>
ssize_t AttemptOn(FdCall& call, ssize_t (*withoutWaiting)(int, Buffers), Buffers parts,
                  Plain plain) noexcept {
    if (call.context().lacksNoWait(call.direction())) return plain();
    ssize_t moved = withoutWaiting(call.fd(), parts);
    if (moved >= 0 || errno != EOPNOTSUPP) return moved;
    moved = plain();
    // A named pipe polls as idle, not as ended, until it has had its first writer.
    if (moved < 0 && call.direction() == POLLIN && call.kind() == FdKind::pipe &&
        IsPipeAtEnd(call.fd())) {
        return 0;
    }
    if (moved != 0) call.context().noteLackOfNoWait(call.token(), call.direction());
    return moved;
}

/// Fails with EAGAIN unless the descriptor is ready.
ssize_t CheckReady(FdCall& call) noexcept {
    return PollOnce(call.fd(), call.direction()) ? 0 : FailWith(EAGAIN);
}

// On older kernels a write that faults leaves an empty buffer in a pipe, which polls as readable.
bool CanReadAtOnce(FdCall& call) noexcept {
    if (call.kind() != FdKind::pipe) return PollOnce(call.fd(), POLLIN);
    int unread = 0;
    return ioctl(call.fd(), FIONREAD, &unread) != 0 || unread > 0 ||
           PollOnce(call.fd(), POLLIN) & ~POLLIN;
}

/// For a terminal that may block although it is ready. Only the wait for readiness can be ended.
ssize_t TransferOffWorker(VectorCall transfer, FdCall& call, Buffers parts,
                          bool onceReady) noexcept {
    if (onceReady && call.run([&] { return CheckReady(call); }) < 0) return -1;
    return OffWorker(
        [&] { return call.blocking([&] { return Transfer(transfer, call, parts); }); });
}

/// How a read of a terminal ends, according to VMIN and VTIME.
enum class ReadEnd { when_ready, after_ready, unrelated_to_ready };

ReadEnd HowReadEnds(FdCall& call, Buffers parts) noexcept {
    termios mode{};
    if (call.kind() != FdKind::terminal || tcgetattr(call.fd(), &mode) != 0 ||
        mode.c_lflag & ICANON || mode.c_cc[VMIN] == 1 || IsTerminalMaster(call.fd()) ||
        call.isNonblocking()) {
        return ReadEnd::when_ready;
    }
    if (mode.c_cc[VMIN] == 0) return ReadEnd::unrelated_to_ready;
    if (mode.c_cc[VTIME] > 0) return ReadEnd::after_ready;
    return TotalSize(parts) < mode.c_cc[VMIN] ? ReadEnd::unrelated_to_ready : ReadEnd::when_ready;
}

}  // namespace

ssize_t ReadNonSocket(FdCall& call, Buffers parts) noexcept {
    if (const ReadEnd end = HowReadEnds(call, parts); end != ReadEnd::when_ready) {
        return TransferOffWorker(readv, call, parts, end == ReadEnd::after_ready);
    }
    return call.run([&] {
        return AttemptOn(call, ReadWithoutWaiting, parts, [&]() -> ssize_t {
            const TransferTurn turn(call);
            return CanReadAtOnce(call) || call.isNonblocking() ? Transfer(readv, call, parts)
                                                               : FailWith(EAGAIN);
        });
    });
}

ssize_t WriteNonSocket(FdCall& call, Buffers parts) noexcept {
    // A terminal that polls writable may have room for just one byte, and a newline takes two.
    if (call.kind() == FdKind::terminal && !call.isNonblocking()) {
        return TransferOffWorker(writev, call, parts, true);
    }
    const auto attempt = [&](Buffers rest) {
        return AttemptOn(call, WriteWithoutWaiting, rest, [&]() -> ssize_t {
            if (call.isNonblocking()) return Transfer(writev, call, rest);
            const TransferTurn turn(call);
            if (CheckReady(call) < 0) return -1;
            // A pipe that polls writable has room for this much, and perhaps no more.
            if (call.kind() != FdKind::pipe || TotalSize(rest) <= PIPE_BUF) {
                return Transfer(writev, call, rest);
            }
            const iovec first = IovecCursor(rest).next()[0];
            return write(call.fd(), first.iov_base, std::min<size_t>(first.iov_len, PIPE_BUF));
        });
    };
    const ssize_t written = call.run([&] { return attempt(parts); });
    if (written < 0 || call.kind() == FdKind::other) return written;
    return call.writeRest(parts, written, attempt);
}

}  // namespace sylar::detail
