// Internal. For calls that take libc's arguments and give libc's results.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace sylar::detail {

constexpr size_t kLeastPageSize = 4096;

/// False for a pointer into the first page. It is enough where libc would read the memory too, or
/// the kernel sees it first.
inline bool IsPlausible(const void* pointer) noexcept {
    // Where libc declares a parameter as never null, the compiler would drop the test.
    asm("" : "+r"(pointer));
    return reinterpret_cast<uintptr_t>(pointer) >= kLeastPageSize;
}

/// For an argument that must be read before the kernel has seen it: false if that would give
/// EFAULT. Off the calling fiber's stack, a page costs a system call the first time, and then
/// counts as readable even if it is unmapped. Keeps errno.
bool IsReadable(const void* pointer, size_t size) noexcept;

template <class T>
bool IsReadable(const T* object) noexcept {
    return IsReadable(object, sizeof(T));
}

inline int FailWith(int error) noexcept {
    errno = error;
    return -1;
}

}  // namespace sylar::detail
