#include <sylar/iomanager.h>
#include <sys/socket.h>

#include <cstdlib>

#include "package.h"

int RunFibers() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return EXIT_FAILURE;
    bool sent = false;
    bool received = false;
    {
        sylar::IOManager manager(1, false);
        manager.schedule([&] {
            manager.schedule([&] { sent = SendByte(ends[1]); });
            received = AwaitByte(ends[0]);
        });
    }
    return sent && received ? EXIT_SUCCESS : EXIT_FAILURE;
}
