// What the programs on io_uring share. Any failure ends the program.
#pragma once

#pragma GCC diagnostic ignored "-Warray-bounds"  // liburing 2.3 declares bufs[0].
#include <err.h>
#include <liburing.h>

#include <cstdint>
#include <cstdlib>

namespace yardstick {

/// A ring for the calling thread alone.
inline void OpenRing(io_uring& ring, unsigned entries) {
    constexpr unsigned kFlags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    if (io_uring_queue_init(entries, &ring, kFlags) != 0) {
        errx(EXIT_FAILURE, "io_uring is not available");
    }
}

template <class OnCompletion>
void TakeCompletions(io_uring& ring, OnCompletion onCompletion) {
    unsigned head = 0;
    unsigned seen = 0;
    io_uring_cqe* cqe = nullptr;
    io_uring_for_each_cqe(&ring, head, cqe) {
        ++seen;
        onCompletion(*cqe);
    }
    io_uring_cq_advance(&ring, seen);
}

/// What a server's request is for. It is the low byte of the user data, and a number is the rest.
enum class Step : uint8_t { other, accept, receive, send };

constexpr uint64_t Tag(Step step, uint64_t number) {
    return static_cast<uint64_t>(step) | number << 8;
}
inline Step StepOf(const io_uring_cqe& cqe) { return static_cast<Step>(cqe.user_data); }
inline int NumberOf(const io_uring_cqe& cqe) { return static_cast<int>(cqe.user_data >> 8); }

/// A server's ring, with `kBuffers` provided buffers as group 0. It must be static.
template <unsigned kBuffers>
class RingLoop {
public:
    static constexpr unsigned kEntries = 16384;

    void open() {
        io_uring_buf_reg pool{};
        pool.ring_addr = reinterpret_cast<uint64_t>(m_provided);
        pool.ring_entries = kBuffers;
        OpenRing(m_ring, kEntries);
        if (io_uring_register_buf_ring(&m_ring, &pool, 0) != 0) {
            errx(EXIT_FAILURE, "io_uring takes no buffers");
        }
        for (unsigned id = 0; id < kBuffers; ++id) provide(id);
    }

    io_uring* ring() { return &m_ring; }
    io_uring_sqe* nextEntry() { return io_uring_get_sqe(&m_ring); }
    char* buffer(unsigned id) { return m_buffers[id]; }

    /// Gives a buffer to the kernel.
    void provide(unsigned id) {
        auto* pool = reinterpret_cast<io_uring_buf_ring*>(m_provided);
        io_uring_buf_ring_add(pool, m_buffers[id], kBufferSize, id, kBuffers - 1, 0);
        io_uring_buf_ring_advance(pool, 1);
    }

    /// Makes `sqe` a multishot receive into the provided buffers.
    static void PrepareReceive(io_uring_sqe* sqe, int fd) {
        io_uring_prep_recv_multishot(sqe, fd, nullptr, 0, 0);
        sqe->flags |= IOSQE_BUFFER_SELECT;
        sqe->buf_group = 0;
    }

    template <class OnCompletion>
    [[noreturn]] void run(OnCompletion onCompletion) {
        for (;;) {
            io_uring_submit_and_wait(&m_ring, 1);
            TakeCompletions(m_ring, onCompletion);
        }
    }

private:
    static constexpr unsigned kBufferSize = 4096;

    alignas(4096) io_uring_buf m_provided[kBuffers];
    char m_buffers[kBuffers][kBufferSize];
    io_uring m_ring;
};

}  // namespace yardstick
