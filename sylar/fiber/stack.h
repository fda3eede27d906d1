// Internal. Fiber stacks. Every stack has an inaccessible guard below it, or is not handed out.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sylar::detail {

/// Larger than any one frame of the libraries that fibers run, so that none can step over it.
/// The odd page spreads neighbouring stacks over the sets of the address translation cache.
constexpr size_t kStackGuardSize = size_t{68} << 10;

struct StackChunk;

struct Stack {
    char* bottom = nullptr;  // The lowest usable byte. The guard ends here.
    StackChunk* chunk = nullptr;
    uint32_t size = 0;
    uint16_t stagger = 0;  // Bytes left unused at the top, to spread stacks over the cache's sets.
    bool scarce = false;   // Its guard costs mappings, so the process can have only about 31,000.

    char* top() const noexcept { return bottom + size - stagger; }
};

/// The size of the stack that a request for `size` bytes gets. 0 asks for `fiber.stack_size`.
size_t StackSizeFor(size_t size) noexcept;

/// Throws `std::invalid_argument` if no stack can be that large.
void CheckStackSize(size_t size);

/// A stack of `StackSizeFor(size)` bytes. Any thread may call it. Throws
/// `std::system_error`, naming the limit that was reached.
Stack AllocateStack(size_t size);

/// Gives the stack's memory back to the system.
void ReleaseStack(const Stack& stack) noexcept;

}  // namespace sylar::detail
