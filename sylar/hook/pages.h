// Internal. Memory for hooks that an allocator may be calling.
#pragma once

#include <sys/mman.h>

#include "sylar/base/assertion.h"

namespace sylar::detail {

/// `count` objects of all-zero bytes, which cost nothing until they are touched.
template <class T>
T* MapZeroed(size_t count) noexcept {
    void* pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    SYLAR_ASSERT2(pages != MAP_FAILED, "no memory to keep track of locks");
    return static_cast<T*>(pages);
}

}  // namespace sylar::detail
