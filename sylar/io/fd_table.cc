// The table of FdContexts, and what an entry asks the kernel about its descriptor.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sylar/base/assertion.h"
#include "sylar/base/errno_guard.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/platform.h"
#include "sylar/io/socket_option.h"

namespace sylar::detail {

static_assert(sizeof(FdContext) == 64);

std::atomic<bool> g_descriptorsAreTracked{false};
std::atomic<FdContext*> FdContext::s_blocks[kBlocks];
std::atomic<unsigned> FdContext::s_blocksInUse{0};

namespace {

std::atomic<uint32_t> g_sharingEpoch{1};

FdKind AskKind(int fd) noexcept {
    if (const int type = SocketOption(fd, SO_TYPE)) {
        if (type != SOCK_STREAM) return FdKind::message_socket;
#ifdef SO_PROTOCOL
        if (SocketOption(fd, SO_PROTOCOL) == IPPROTO_TCP) return FdKind::tcp;
#endif
        return FdKind::stream_socket;
    }
    struct stat status {};
    if (fstat(fd, &status) != 0) return FdKind::unknown;
    if (S_ISFIFO(status.st_mode)) return FdKind::pipe;
    if (S_ISCHR(status.st_mode)) {
        if (IsMemoryDevice(status.st_rdev)) return FdKind::file;
        return isatty(fd) ? FdKind::terminal : FdKind::other;
    }
    const bool stored =
        S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode);
    return stored ? FdKind::file : FdKind::other;
}

Clock::duration AskTimeout(int fd, int option) noexcept {
    const auto timeout = SocketOption<timeval>(fd, option);
    constexpr time_t kLongest = std::chrono::seconds(std::chrono::years(200)).count();
    return std::chrono::seconds(std::min(timeout.tv_sec, kLongest)) +
           std::chrono::microseconds(timeout.tv_usec);
}

}  // namespace

FdContext* FdContext::MapBlock(unsigned block) noexcept {
    const ErrnoGuard keepErrno;
    constexpr size_t kBytes = sizeof(FdContext) << kBlockBits;
    void* fresh = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SYLAR_ASSERT2(fresh != MAP_FAILED, "no memory for the descriptor table");
    for (unsigned inUse = s_blocksInUse; inUse <= block && block < kBlocks - 1;) {
        if (s_blocksInUse.compare_exchange_weak(inUse, block + 1)) break;
    }
    FdContext* present = nullptr;
    if (s_blocks[block].compare_exchange_strong(present, static_cast<FdContext*>(fresh))) {
        return static_cast<FdContext*>(fresh);
    }
    munmap(fresh, kBytes);
    return present;
}

// A child's entries name fibers, pollers and lock holders that it does not have.
const int FdContext::kForkHandlers = pthread_atfork(ShareAll, ShareAll, [] {
    std::fill_n(s_blocks, s_blocksInUse.exchange(0), nullptr);
    s_blocks[kBlocks - 1] = nullptr;
});

void FdContext::ShareAll() noexcept { ++g_sharingEpoch; }

uint32_t FdContext::SharingEpoch() noexcept {
    return g_descriptorsAreTracked.load(std::memory_order_relaxed) ? g_sharingEpoch.load() : 0;
}

FdKind FdContext::classify(int fd) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    const uint32_t before = generation();
    const FdKind kind = AskKind(fd);
    if (kind == FdKind::unknown) return FdKind::file;
    const Spinlock::Lock lock(m_lock);
    if (mayCache() && generation() == before) m_kind.store(kind, std::memory_order_relaxed);
    return kind;
}

FdMode FdContext::mode(int fd, short direction) noexcept {
    const Spinlock::Lock lock(m_lock);
    const int which = direction == POLLIN ? 0 : 1;
    const bool exclusive = m_closers == 0 && m_exclusiveIn == g_sharingEpoch.load();
    if (SYLAR_LIKELY(m_modeKnown && exclusive)) return {m_nonblocking, m_timeouts[which]};

    const ErrnoGuard keepErrno;
    m_nonblocking = fcntl(fd, F_GETFL) & O_NONBLOCK;  // So is a number that is not open.
    const FdKind kind = knownKind();
    const bool hasTimeouts = !m_nonblocking && (kind == FdKind::unknown || IsSocket(kind));
    for (const int each : {0, 1}) {
        if (each != which && !exclusive) continue;
        m_timeouts[each] = hasTimeouts ? AskTimeout(fd, each == 0 ? SO_RCVTIMEO : SO_SNDTIMEO)
                                       : Clock::duration::zero();
    }
    m_modeKnown = exclusive;
    return {m_nonblocking, m_timeouts[which]};
}

void FdContext::noteLackOfNoWait(PollToken token, short direction) noexcept {
    const Spinlock::Lock lock(m_lock);
    if (mayCache() && generation() == token.generation) m_withoutNoWait |= direction;
}

void FdContext::share() noexcept {
    const Spinlock::Lock lock(m_lock);
    m_exclusiveIn = 0;
}

bool FdContext::isExclusive() noexcept {
    const Spinlock::Lock lock(m_lock);
    return m_adopted && m_exclusiveIn == SharingEpoch();
}

bool FdContext::admitSignalHandler() noexcept {
    for (const Deadline patience = std::chrono::milliseconds(100); !patience.expired();) {
        if (m_lock.try_lock()) {
            m_lock.unlock();
            return true;
        }
        sched_yield();
    }
    ++m_generation;
    m_kind.store(FdKind::unknown, std::memory_order_relaxed);
    m_drainedOn.store(0, std::memory_order_relaxed);
    m_withoutNoWait.store(0, std::memory_order_relaxed);
    m_home = m_exclusiveIn = 0;
    return false;
}

unsigned FdContext::NextInUse(unsigned first, unsigned last) noexcept {
    for (; first <= last; ++first) {
        if (first >> kBlockBits >= s_blocksInUse) return last + 1;
        FdContext* entry = Find(static_cast<int>(first));
        if (!entry) {
            first |= (1U << kBlockBits) - 1;
        } else if (entry->m_lastWaiter || entry->m_kind != FdKind::unknown || entry->generation()) {
            break;
        }
    }
    return first;
}

void FdContext::forgetMode() noexcept {
    const Spinlock::Lock lock(m_lock);
    m_modeKnown = false;
}

}  // namespace sylar::detail
