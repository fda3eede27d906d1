#include <sys/socket.h>
#include <unistd.h>

#include "package.h"

bool AwaitByte(int fd) {
    char bytes[8];
    const volatile size_t size = 1;  // Unknown to the compiler: fortified, this calls __recv_chk.
    return recv(fd, bytes, size, 0) == 1;
}

bool SendByte(int fd) { return write(fd, "x", 1) == 1; }
