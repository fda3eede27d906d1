#include "sylar/io/poller/uring_queues.h"

#include <system_error>

#include "sylar/base/assertion.h"
#include "sylar/base/errno_guard.h"
#include "sylar/io/poller/ring.h"

namespace sylar::detail {
namespace {

constexpr unsigned kSubmissionEntries = 256;
constexpr unsigned kCompletionEntries = 2048;  // The kernel keeps those that do not fit.
// More than this would not be served before the next turn, and would only cool the cache.
constexpr unsigned kCompletionsPerTurn = 128;

}  // namespace

struct UringQueues::Buffers {
    // The largest page size, to which the kernel wants this aligned.
    alignas(65536) io_uring_buf entries[Ring::kAheadBuffers];
    char bytes[Ring::kAheadBuffers][Ring::kAheadBufferSize];
    uint16_t tail;
};

// DEFER_TASKRUN came with Linux 6.1, after every other feature that we use.
UringQueues::UringQueues() {
    io_uring_params parameters{};
    parameters.cq_entries = kCompletionEntries;
    parameters.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                       IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE |
                       IORING_SETUP_R_DISABLED;
    if (const int error = -io_uring_queue_init_params(kSubmissionEntries, &m_ring, &parameters)) {
        throw std::system_error(error, std::generic_category(),
                                error == EINVAL ? "it needs Linux 6.1" : "io_uring_setup");
    }
    requireSystemCalls();
}

// A filter may forbid these alone. Where the kernel sees them, they fail in a way of their own.
void UringQueues::requireSystemCalls() {
    const auto require = [&](const char* call, int result, int expected) {
        if (result == expected || result == 0) return;
        io_uring_queue_exit(&m_ring);
        throw std::system_error(-result, std::generic_category(), call);
    };
    require("io_uring_register", probe(), 0);
    require("io_uring_enter", io_uring_enter(m_ring.ring_fd, 0, 0, 0, nullptr), -EBADFD);
}

UringQueues::~UringQueues() { io_uring_queue_exit(&m_ring); }

int UringQueues::probe() noexcept {
    io_uring_probe answer{};
    return io_uring_register_probe(&m_ring, &answer, 0);
}

bool UringQueues::belongsToAnotherThread() noexcept { return m_enabled && probe() == -EEXIST; }

io_uring_sqe* UringQueues::nextEntry() noexcept {
    if (SYLAR_UNLIKELY(!m_enabled)) {
        const ErrnoGuard keepErrno;
        // liburing 2.3 does not export io_uring_enable_rings.
        m_enabled =
            io_uring_register(m_ring.ring_fd, IORING_REGISTER_ENABLE_RINGS, nullptr, 0) == 0;
        if (!m_enabled) return nullptr;
    }
    if (SYLAR_UNLIKELY(io_uring_sq_space_left(&m_ring) == 0)) submit();
    return io_uring_get_sqe(&m_ring);
}

bool UringQueues::hasDeferredWork() const noexcept {
    return IO_URING_READ_ONCE(*m_ring.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW);
}

void UringQueues::submitAndCollect(bool sleeps) noexcept {
    if (sleeps) return enter(IORING_ENTER_GETEVENTS, 1);
    // Since Linux 6.13 a call does some twenty pieces of work, and a busy worker seldom calls.
    for (unsigned before = ~0U; io_uring_sq_ready(&m_ring) > 0 || hasDeferredWork();) {
        if (std::exchange(before, completions()) == completions()) return;
        enter(IORING_ENTER_GETEVENTS, 0);
        if (completions() >= kCompletionsPerTurn) return;
    }
}

// Not io_uring_submit, which would also do the deferred work, in the middle of a fiber's call.
void UringQueues::enter(unsigned flags, unsigned awaited) noexcept {
    const ErrnoGuard keepErrno;  // liburing sets it on some processors.
    m_ring.sq.sqe_head = m_ring.sq.sqe_tail;
    io_uring_smp_store_release(m_ring.sq.ktail, m_ring.sq.sqe_tail);
    const int error =
        -io_uring_enter(m_ring.ring_fd, io_uring_sq_ready(&m_ring), awaited, flags, nullptr);
    // After these, what was not submitted stays queued for the next call.
    SYLAR_ASSERT2(
        error <= 0 || error == EINTR || error == EAGAIN || error == EBUSY || error == ENOMEM,
        "io_uring_enter has stopped working");
}

bool UringQueues::provideBuffers() noexcept {
    if (m_buffers || m_buffersRefused) return !m_buffersRefused;
    const ErrnoGuard keepErrno;
    m_buffers.reset(new (std::nothrow) Buffers);
    if (!m_buffers) return false;
    m_buffers->tail = m_buffers->entries[0].resv = 0;
    io_uring_buf_reg registration{};
    registration.ring_addr = reinterpret_cast<uintptr_t>(m_buffers->entries);
    registration.ring_entries = Ring::kAheadBuffers;
    registration.bgid = kBufferGroup;
    m_buffersRefused = io_uring_register_buf_ring(&m_ring, &registration, 0) != 0;
    if (m_buffersRefused) {
        m_buffers.reset();
        return false;
    }
    for (size_t id = 0; id < Ring::kAheadBuffers; ++id) returnBuffer(id);
    return true;
}

const char* UringQueues::buffer(uint16_t id) const noexcept { return m_buffers->bytes[id]; }

// By hand, since liburing's helper indexes an array of length 0, of which compilers warn. The
// ring's tail is the reserved field of its first entry.
void UringQueues::returnBuffer(uint16_t id) noexcept {
    io_uring_buf& entry = m_buffers->entries[m_buffers->tail++ % Ring::kAheadBuffers];
    entry.addr = reinterpret_cast<uintptr_t>(m_buffers->bytes[id]);
    entry.len = Ring::kAheadBufferSize;
    entry.bid = id;
    io_uring_smp_store_release(&m_buffers->entries[0].resv, m_buffers->tail);
}

}  // namespace sylar::detail
