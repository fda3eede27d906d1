#pragma once

#include <cstddef>

namespace sylar::test {

/// Recurses through at least `bytes` of stack.
inline size_t UseStack(size_t bytes) {
    constexpr size_t kFrame = 8 << 10;
    volatile char frame[kFrame];
    frame[0] = 1;
    return bytes <= kFrame ? 1 : UseStack(bytes - kFrame) + frame[0];
}

}  // namespace sylar::test
