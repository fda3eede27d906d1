// What this process holds, for tests that look for leaks.
#pragma once

#include <malloc.h>

#include <filesystem>

namespace sylar::test {

inline size_t OpenDescriptorCount() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// The bytes that glibc's malloc has handed out and not got back.
inline size_t HeapInUse() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

}  // namespace sylar::test
