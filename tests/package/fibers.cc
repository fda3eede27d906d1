#include <sylar/iomanager.h>
#include <sys/socket.h>

#include <cstdlib>
#include <mutex>

#include "package.h"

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
    return sent && received ? EXIT_SUCCESS : EXIT_FAILURE;
}

int StartAndStop() {
    const sylar::IOManager manager(1, false);
    return EXIT_SUCCESS;
}
