#include <unistd.h>

#include "package.h"

bool AwaitByte(int fd) {
    char byte = 0;
    return read(fd, &byte, 1) == 1;
}

bool SendByte(int fd) { return write(fd, "x", 1) == 1; }
