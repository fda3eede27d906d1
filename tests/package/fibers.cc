#include <sylar/iomanager.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "package.h"

namespace {

// Optimised code works out errno's address once, before the call that waits.
bool ErrnoSurvivesAWait() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
    const timeval brief{0, 5000};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief);
    constexpr int kReaders = 8;
    std::atomic<int> right{0};
    sylar::IOManager manager(2, false);
    for (int i = 0; i < kReaders; ++i) {
        manager.schedule([&] {
            char byte = 0;
            errno = EDOM;
            right += recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN;
            errno = ERANGE;
        });
    }
    manager.stop();
    return right == kReaders;
}

}  // namespace

int RunFibers() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return EXIT_FAILURE;
    std::mutex mutex;
    bool sent = false;
    bool received = false;
    {
        sylar::IOManager manager(1, false);
        manager.schedule([&] {
            const std::lock_guard held(mutex);
            manager.schedule([&] { const std::lock_guard wanted(mutex); });
            manager.schedule([&] { sent = SendByte(ends[1]); });
            received = AwaitByte(ends[0]);
        });
    }
    return sent && received && ErrnoSurvivesAWait() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int StartAndStop() {
    const sylar::IOManager manager(1, false);
    return EXIT_SUCCESS;
}
