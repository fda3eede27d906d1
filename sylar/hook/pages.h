// Internal. The makings of hash tables, for hooks that an allocator may be calling.
#pragma once

#include <sys/mman.h>

#include <cstdint>

#include "sylar/base/assertion.h"

namespace sylar::detail {

/// A number of `bits` bits, which must be at least one.
constexpr size_t HashAddress(uintptr_t address, unsigned bits) noexcept {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return address * kGoldenRatio >> (64 - bits);
}

/// `count` objects of all-zero bytes, which cost nothing until they are touched. Ends the process
/// if there is no memory.
template <class T>
T* MapZeroed(size_t count) noexcept {
    void* pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    SYLAR_ASSERT2(pages != MAP_FAILED, "no memory to keep track of locks");
    return static_cast<T*>(pages);
}

}  // namespace sylar::detail
