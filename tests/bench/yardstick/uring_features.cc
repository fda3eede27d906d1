// An io_uring echo server without fibers, whose arguments switch the kernel's features on one by
// one. Like blocking code, it has a buffer for each connection and sends before it reads again, so
// what a feature gains here is the most that it could gain in the library. With `once` it closes
// each connection after one request.
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <string_view>

#include "tests/bench/yardstick/loopback.h"
#include "tests/bench/yardstick/ring_loop.h"

namespace {

using yardstick::Step;
using Loop = yardstick::RingLoop<1024>;

constexpr unsigned kDescriptors = Loop::kEntries;
constexpr unsigned kOwnBufferSize = (256 << 10) + 4096 + 64;  // Spread over the cache's sets.

bool g_ringSend, g_zeroCopy, g_multishotReceive, g_multishotAccept, g_fixedFiles, g_linkedTimeout,
    g_poll, g_pollFirst, g_once;
Loop g_loop;
char (*g_own)[kOwnBufferSize];

void Label(io_uring_sqe* sqe, Step step, int fd) {
    sqe->user_data = Tag(step, fd);
    if (g_fixedFiles && step > Step::accept) sqe->flags |= IOSQE_FIXED_FILE;
}

void StartAccept(int listener) {
    io_uring_sqe* sqe = g_loop.nextEntry();
    static sockaddr_storage peer;
    static socklen_t size;
    size = sizeof peer;
    if (g_multishotAccept) {
        io_uring_prep_multishot_accept(sqe, listener, nullptr, nullptr, 0);
    } else {
        io_uring_prep_accept(sqe, listener, reinterpret_cast<sockaddr*>(&peer), &size, 0);
    }
    Label(sqe, Step::accept, listener);
}

void StartReceive(int fd) {
    io_uring_sqe* sqe = g_loop.nextEntry();
    if (g_poll) {
        io_uring_prep_poll_multishot(sqe, fd, POLLIN);
        return Label(sqe, Step::receive, fd);
    }
    if (g_multishotReceive) {
        Loop::PrepareReceive(sqe, fd);
    } else {
        io_uring_prep_recv(sqe, fd, g_own[fd], kOwnBufferSize, 0);
    }
    if (g_pollFirst) sqe->ioprio |= IORING_RECVSEND_POLL_FIRST;
    Label(sqe, Step::receive, fd);
    if (!g_linkedTimeout) return;
    static __kernel_timespec limit{120, 0};
    sqe->flags |= IOSQE_IO_LINK;
    sqe = g_loop.nextEntry();
    io_uring_prep_link_timeout(sqe, &limit, 0);
    Label(sqe, Step::other, fd);
}

void SetFixedFile(int slot, int fd) {
    if (g_fixedFiles && io_uring_register_files_update(g_loop.ring(), slot, &fd, 1) < 0) {
        errx(EXIT_FAILURE, "cannot register a file");
    }
}

void OnAccepted(int listener, const io_uring_cqe& cqe) {
    if (!(cqe.flags & IORING_CQE_F_MORE)) StartAccept(listener);
    if (cqe.res < 0) return;
    // A multishot accept has nowhere to put each peer's address.
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    if (g_multishotAccept) getpeername(cqe.res, reinterpret_cast<sockaddr*>(&peer), &size);
    SetFixedFile(cqe.res, cqe.res);
    StartReceive(cqe.res);
}

void Finish(int fd) {
    SetFixedFile(fd, -1);
    close(fd);
}

void OnData(int fd, const io_uring_cqe& cqe) {
    const ssize_t size = g_poll ? recv(fd, g_own[fd], kOwnBufferSize, MSG_DONTWAIT) : cqe.res;
    if (g_poll && size < 0) return;
    if (size == -ENOBUFS) return StartReceive(fd);
    if (size <= 0) return Finish(fd);
    if (g_multishotReceive) {
        const unsigned id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;
        std::memcpy(g_own[fd], g_loop.buffer(id), size);
        g_loop.provide(id);
    }
    if (g_ringSend || g_zeroCopy) {
        io_uring_sqe* sqe = g_loop.nextEntry();
        io_uring_prep_send(sqe, fd, g_own[fd], size, MSG_NOSIGNAL | MSG_WAITALL);
        if (g_zeroCopy) sqe->opcode = IORING_OP_SEND_ZC;
        Label(sqe, Step::send, fd);
        if (!g_multishotReceive) return;
    } else {
        send(fd, g_own[fd], size, MSG_NOSIGNAL);
        if (g_once) return Finish(fd);
    }
    if (!(cqe.flags & IORING_CQE_F_MORE)) StartReceive(fd);
}

void OnCompletion(const io_uring_cqe& cqe) {
    const int fd = yardstick::NumberOf(cqe);
    const Step step = yardstick::StepOf(cqe);
    if (step == Step::accept) OnAccepted(fd, cqe);
    if (step == Step::receive) OnData(fd, cqe);
    // After a zero-copy send there is more: the notice that its buffer is free.
    if (step == Step::send && !g_multishotReceive && !(cqe.flags & IORING_CQE_F_MORE)) {
        StartReceive(fd);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string_view, bool*> features{
        {"ring_send", &g_ringSend},     {"multishot_receive", &g_multishotReceive},
        {"zero_copy", &g_zeroCopy},     {"multishot_accept", &g_multishotAccept},
        {"multishot_poll", &g_poll},    {"once", &g_once},
        {"fixed_files", &g_fixedFiles}, {"linked_timeout", &g_linkedTimeout},
        {"poll_first", &g_pollFirst}};
    if (argc < 2) errx(EXIT_FAILURE, "usage: uring_features PORT [FEATURE...]");
    for (int i = 2; i < argc; ++i) {
        if (!features.contains(argv[i])) errx(EXIT_FAILURE, "no such feature: %s", argv[i]);
        *features.at(argv[i]) = true;
    }

    g_own =
        static_cast<char(*)[kOwnBufferSize]>(std::malloc(size_t{kDescriptors} * kOwnBufferSize));
    g_loop.open();
    if (!g_own || io_uring_register_files_sparse(g_loop.ring(), kDescriptors) != 0) {
        errx(EXIT_FAILURE, "no room for %u connections", kDescriptors);
    }
    StartAccept(yardstick::Listen(std::atoi(argv[1])));
    g_loop.run(OnCompletion);
}
