// The least that an io_uring echo server can do: multishot receive into provided buffers, batched
// sends, and no fibers.
#include <unistd.h>

#include "tests/bench/yardstick/loopback.h"
#include "tests/bench/yardstick/ring_loop.h"

namespace {

using yardstick::Step;
using Loop = yardstick::RingLoop<4096>;
Loop g_loop;

void Receive(int fd) {
    io_uring_sqe* sqe = g_loop.nextEntry();
    Loop::PrepareReceive(sqe, fd);
    sqe->user_data = Tag(Step::receive, fd);
}

void OnReceived(int fd, const io_uring_cqe& cqe) {
    if (cqe.res > 0) {
        const unsigned id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;
        io_uring_sqe* sqe = g_loop.nextEntry();
        io_uring_prep_send(sqe, fd, g_loop.buffer(id), cqe.res, MSG_NOSIGNAL | MSG_WAITALL);
        sqe->user_data = Tag(Step::send, id);
    }
    if (cqe.res <= 0 && cqe.res != -ENOBUFS) {
        close(fd);
    } else if (!(cqe.flags & IORING_CQE_F_MORE)) {
        Receive(fd);
    }
}

void OnCompleted(const io_uring_cqe& cqe) {
    const Step step = yardstick::StepOf(cqe);
    if (step == Step::accept) Receive(cqe.res);
    if (step == Step::receive) OnReceived(yardstick::NumberOf(cqe), cqe);
    if (step == Step::send) g_loop.provide(yardstick::NumberOf(cqe));
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) errx(EXIT_FAILURE, "usage: floor_uring PORT");
    g_loop.open();
    io_uring_sqe* sqe = g_loop.nextEntry();
    io_uring_prep_multishot_accept(sqe, yardstick::Listen(std::atoi(argv[1])), nullptr, nullptr, 0);
    sqe->user_data = Tag(Step::accept, 0);
    g_loop.run(OnCompleted);
}
