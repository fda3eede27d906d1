// An io_uring echo server without fibers, whose arguments switch the kernel's features on one by
// one. Like blocking code, it has a buffer for each connection and sends before it reads again, so
// what a feature gains here is the most that it could gain in the library. With `once` it closes
// each connection after one request.
#pragma GCC diagnostic ignored "-Warray-bounds"  // liburing 2.3 declares bufs[0].
#include <liburing.h>
#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>

#include "tests/bench/yardstick/loopback.h"

namespace {

/// The low byte of a request's user data. The rest is a descriptor.
enum class Step : uint8_t { other, accept, receive, send };

constexpr unsigned kDescriptors = 16384;
constexpr unsigned kOwnBufferSize = (256 << 10) + 4096 + 64;  // Spread over the cache's sets.
constexpr unsigned kSharedBuffers = 1024;
constexpr unsigned kSharedBufferSize = 4096;

bool g_ringSend, g_zeroCopy, g_multishotReceive, g_multishotAccept, g_fixedFiles, g_linkedTimeout,
    g_poll, g_once;
io_uring g_queue;
char (*g_own)[kOwnBufferSize];
char g_shared[kSharedBuffers][kSharedBufferSize];
alignas(4096) io_uring_buf g_provided[kSharedBuffers];

void Label(io_uring_sqe* sqe, Step step, int fd) {
    sqe->user_data = static_cast<uint64_t>(step) | static_cast<uint64_t>(fd) << 8;
    if (g_fixedFiles && step > Step::accept) sqe->flags |= IOSQE_FIXED_FILE;
}

void Lend(unsigned id) {
    auto* ring = reinterpret_cast<io_uring_buf_ring*>(g_provided);
    io_uring_buf_ring_add(ring, g_shared[id], kSharedBufferSize, id, kSharedBuffers - 1, 0);
    io_uring_buf_ring_advance(ring, 1);
}

void StartAccept(int listener) {
    io_uring_sqe* sqe = io_uring_get_sqe(&g_queue);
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
    io_uring_sqe* sqe = io_uring_get_sqe(&g_queue);
    if (g_poll) {
        io_uring_prep_poll_multishot(sqe, fd, POLLIN);
        return Label(sqe, Step::receive, fd);
    }
    if (g_multishotReceive) {
        io_uring_prep_recv_multishot(sqe, fd, nullptr, 0, 0);
        sqe->flags |= IOSQE_BUFFER_SELECT;
        sqe->buf_group = 0;
    } else {
        io_uring_prep_recv(sqe, fd, g_own[fd], kOwnBufferSize, 0);
    }
    sqe->ioprio |= IORING_RECVSEND_POLL_FIRST;
    Label(sqe, Step::receive, fd);
    if (!g_linkedTimeout) return;
    static __kernel_timespec limit{120, 0};
    sqe->flags |= IOSQE_IO_LINK;
    sqe = io_uring_get_sqe(&g_queue);
    io_uring_prep_link_timeout(sqe, &limit, 0);
    Label(sqe, Step::other, fd);
}

void SetFixedFile(int slot, int fd) {
    if (g_fixedFiles && io_uring_register_files_update(&g_queue, slot, &fd, 1) < 0) {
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
        std::memcpy(g_own[fd], g_shared[id], size);
        Lend(id);
    }
    if (g_ringSend || g_zeroCopy) {
        io_uring_sqe* sqe = io_uring_get_sqe(&g_queue);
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
    const int fd = static_cast<int>(cqe.user_data >> 8);
    const auto step = static_cast<Step>(cqe.user_data);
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
        {"fixed_files", &g_fixedFiles}, {"linked_timeout", &g_linkedTimeout}};
    if (argc < 2) errx(EXIT_FAILURE, "usage: uring_features PORT [FEATURE...]");
    for (int i = 2; i < argc; ++i) {
        if (!features.contains(argv[i])) errx(EXIT_FAILURE, "no such feature: %s", argv[i]);
        *features.at(argv[i]) = true;
    }

    g_own =
        static_cast<char(*)[kOwnBufferSize]>(std::malloc(size_t{kDescriptors} * kOwnBufferSize));
    io_uring_buf_reg provided{};
    provided.ring_addr = reinterpret_cast<uint64_t>(g_provided);
    provided.ring_entries = kSharedBuffers;
    if (!g_own ||
        io_uring_queue_init(kDescriptors, &g_queue,
                            IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) != 0 ||
        io_uring_register_buf_ring(&g_queue, &provided, 0) != 0 ||
        io_uring_register_files_sparse(&g_queue, kDescriptors) != 0) {
        errx(EXIT_FAILURE, "io_uring is not available");
    }
    for (unsigned id = 0; id < kSharedBuffers; ++id) Lend(id);
    StartAccept(yardstick::Listen(std::atoi(argv[1])));
    for (;;) {
        io_uring_submit_and_wait(&g_queue, 1);
        unsigned head = 0;
        unsigned seen = 0;
        io_uring_cqe* cqe = nullptr;
        io_uring_for_each_cqe(&g_queue, head, cqe) {
            ++seen;
            OnCompletion(*cqe);
        }
        io_uring_cq_advance(&g_queue, seen);
    }
}
