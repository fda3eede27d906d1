// The least that an io_uring echo server can do: multishot receive into provided buffers, batched
// sends, and no fibers.
#pragma GCC diagnostic ignored "-Warray-bounds"  // liburing 2.3 declares bufs[0].
#include <liburing.h>
#include <unistd.h>

#include <cstdint>

#include "tests/bench/yardstick/loopback.h"

namespace {

/// The low byte of a request's user data. The rest is a descriptor or a buffer's id.
enum class Operation : uint8_t { accept, receive, send };

constexpr unsigned kBuffers = 4096;
constexpr unsigned kBufferSize = 4096;

io_uring g_ring;
char g_buffers[kBuffers][kBufferSize];
alignas(4096) io_uring_buf g_pool[kBuffers];

uint64_t Tag(Operation operation, uint64_t argument) {
    return static_cast<uint64_t>(operation) | argument << 8;
}

void Provide(unsigned id) {
    auto* pool = reinterpret_cast<io_uring_buf_ring*>(g_pool);
    io_uring_buf_ring_add(pool, g_buffers[id], kBufferSize, id, io_uring_buf_ring_mask(kBuffers),
                          0);
    io_uring_buf_ring_advance(pool, 1);
}

void Receive(int fd) {
    io_uring_sqe* sqe = io_uring_get_sqe(&g_ring);
    io_uring_prep_recv_multishot(sqe, fd, nullptr, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = 0;
    sqe->user_data = Tag(Operation::receive, fd);
}

void OnReceived(int fd, const io_uring_cqe& cqe) {
    if (cqe.res > 0) {
        const unsigned id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;
        io_uring_sqe* sqe = io_uring_get_sqe(&g_ring);
        io_uring_prep_send(sqe, fd, g_buffers[id], cqe.res, MSG_NOSIGNAL | MSG_WAITALL);
        sqe->user_data = Tag(Operation::send, id);
    }
    if (cqe.res <= 0 && cqe.res != -ENOBUFS) {
        close(fd);
    } else if (!(cqe.flags & IORING_CQE_F_MORE)) {
        Receive(fd);
    }
}

void OnCompleted(const io_uring_cqe& cqe) {
    const int argument = static_cast<int>(cqe.user_data >> 8);
    switch (static_cast<Operation>(cqe.user_data)) {
        case Operation::accept:
            return Receive(cqe.res);
        case Operation::receive:
            return OnReceived(argument, cqe);
        case Operation::send:
            return Provide(argument);
    }
}

void SetUpRing() {
    io_uring_buf_reg pool{};
    pool.ring_addr = reinterpret_cast<uint64_t>(g_pool);
    pool.ring_entries = kBuffers;
    if (io_uring_queue_init(16384, &g_ring,
                            IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) != 0 ||
        io_uring_register_buf_ring(&g_ring, &pool, 0) != 0) {
        errx(EXIT_FAILURE, "io_uring is not available");
    }
    io_uring_register_ring_fd(&g_ring);
    for (unsigned id = 0; id < kBuffers; ++id) Provide(id);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) errx(EXIT_FAILURE, "usage: floor_uring PORT");
    SetUpRing();
    io_uring_sqe* sqe = io_uring_get_sqe(&g_ring);
    io_uring_prep_multishot_accept(sqe, yardstick::Listen(std::atoi(argv[1])), nullptr, nullptr, 0);
    sqe->user_data = Tag(Operation::accept, 0);
    for (;;) {
        io_uring_submit_and_wait(&g_ring, 1);
        unsigned head = 0;
        unsigned seen = 0;
        io_uring_cqe* cqe = nullptr;
        io_uring_for_each_cqe(&g_ring, head, cqe) {
            ++seen;
            OnCompleted(*cqe);
        }
        io_uring_cq_advance(&g_ring, seen);
    }
}
