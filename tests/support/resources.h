// What this process holds, for tests that look for leaks.
#pragma once

#include <malloc.h>

#include <filesystem>

#include "sylar/base/compiler.h"

extern "C" size_t __sanitizer_get_current_allocated_bytes();

namespace sylar::test {

inline size_t OpenDescriptorCount() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// The bytes that malloc has handed out and not got back.
inline size_t HeapInUse() {
#if SYLAR_ASAN || SYLAR_TSAN
    return __sanitizer_get_current_allocated_bytes();
#else
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}

}  // namespace sylar::test
