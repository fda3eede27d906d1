// Small reads and writes, whose results are easy to compare.
#pragma once

#include <stdexcept>
#include <string>

#include "sylar/io/calls.h"

namespace sylar::test {

inline std::string Failure(int error) { return "errno " + std::to_string(error); }

/// The bytes of a read that has just returned `size`, or its `Failure`.
inline std::string BytesOrFailure(const char* buffer, ssize_t size) {
    return size < 0 ? Failure(errno) : std::string(buffer, size);
}

inline std::string ReadOnce(int fd, const io::Limit& limit = {}) {
    char buffer[64];
    return BytesOrFailure(buffer, io::Read(fd, buffer, sizeof buffer, limit));
}

inline void Put(const io::UniqueFd& fd, std::string_view text) {
    if (write(fd.get(), text.data(), text.size()) < 0) throw std::runtime_error("write failed");
}

}  // namespace sylar::test
