// Internal. For calls that take libc's arguments and give libc's results.
#pragma once

#include <cerrno>
#include <cstdint>

namespace sylar::detail {

/// False for a pointer into the first page, which is left for the kernel to answer with EFAULT.
inline bool IsPlausible(const void* pointer) noexcept {
    // Where libc declares a parameter as never null, the compiler would drop the test.
    asm("" : "+r"(pointer));
    return reinterpret_cast<uintptr_t>(pointer) >= 4096;
}

inline int FailWith(int error) noexcept {
    errno = error;
    return -1;
}

}  // namespace sylar::detail
