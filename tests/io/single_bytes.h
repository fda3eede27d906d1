#pragma once

#include <stdexcept>

#include "sylar/io/calls.h"

namespace sylar::test {

/// The byte, or minus the errno.
inline ssize_t ReadByte(int fd) {
    char byte = 0;
    return io::Read(fd, &byte, 1) < 0 ? -errno : byte;
}

/// Writes an x.
inline void WriteByte(const io::UniqueFd& fd) {
    if (write(fd.get(), "x", 1) != 1) throw std::runtime_error("write failed");
}

}  // namespace sylar::test
