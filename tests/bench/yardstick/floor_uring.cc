// The least that an io_uring echo server can do: multishot receive into provided buffers, batched
// sends, and no fibers.
#include <unistd.h>

#include <cstdint>

#include "tests/bench/yardstick/loopback.h"
#include "tests/bench/yardstick/ring_loop.h"

namespace {

/// The low byte of a request's user data. The rest is a descriptor or a buffer's id.
enum class Operation : uint8_t { accept, receive, send };

using Loop = yardstick::RingLoop<4096>;
Loop g_loop;

uint64_t Tag(Operation operation, uint64_t argument) {
    return static_cast<uint64_t>(operation) | argument << 8;
}

void Receive(int fd) {
    io_uring_sqe* sqe = g_loop.nextEntry();
    Loop::PrepareReceive(sqe, fd);
    sqe->user_data = Tag(Operation::receive, fd);
}

void OnReceived(int fd, const io_uring_cqe& cqe) {
    if (cqe.res > 0) {
        const unsigned id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;
        io_uring_sqe* sqe = g_loop.nextEntry();
        io_uring_prep_send(sqe, fd, g_loop.buffer(id), cqe.res, MSG_NOSIGNAL | MSG_WAITALL);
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
            return g_loop.provide(argument);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) errx(EXIT_FAILURE, "usage: floor_uring PORT");
    g_loop.open();
    io_uring_sqe* sqe = g_loop.nextEntry();
    io_uring_prep_multishot_accept(sqe, yardstick::Listen(std::atoi(argv[1])), nullptr, nullptr, 0);
    sqe->user_data = Tag(Operation::accept, 0);
    g_loop.run(OnCompleted);
}
