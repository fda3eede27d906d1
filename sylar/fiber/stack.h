// Internal. Fiber stacks. Every stack has an inaccessible guard below it, or is not handed out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sylar/base/deadline.h"

namespace sylar::detail {

/// Larger than any one frame of the libraries that fibers run, so that none can step over it.
/// The odd page spreads neighbouring stacks over the sets of the address translation cache.
constexpr size_t kStackGuardSize = size_t{68} << 10;

struct StackChunk;

struct Stack {
    char* bottom = nullptr;  // The lowest usable byte. The guard ends here.
    StackChunk* chunk = nullptr;
    uint32_t size = 0;
    uint32_t stagger = 0;  // Bytes left unused at the top, to spread stacks over the cache's sets.

    char* top() const noexcept { return bottom + size - stagger; }
};

/// The value of `fiber.stack_size`, in whole pages.
size_t DefaultStackSize() noexcept;

/// Throws `std::invalid_argument` if no stack can be that large.
void CheckStackSize(size_t size);

/// A stack of at least `size` bytes; 0 asks for the default. Any thread may call it. Throws
/// `std::system_error`, naming the limit that was reached.
Stack AllocateStack(size_t size);

/// Gives the stack's memory back to the system.
void ReleaseStack(const Stack& stack) noexcept;

/// One worker's spare stacks, most recently used first. They keep their pages while they are in
/// demand, and are released after a second or two of disuse.
class StackCache {
public:
    StackCache();
    StackCache(const StackCache&) = delete;
    StackCache& operator=(const StackCache&) = delete;
    ~StackCache() { release(m_stacks.size()); }

    /// Takes a spare stack if the newest has room for just `size` bytes; 0 asks for the default.
    bool take(size_t size, Stack& stack) noexcept;

    /// Keeps `stack`, on which the caller may still be running.
    void put(const Stack& stack) noexcept;

    /// Releases the stacks that nobody has needed. Returns when to call it again.
    Deadline trim(Clock::time_point now) noexcept;

private:
    void release(size_t count) noexcept;

    std::vector<Stack> m_stacks;
    size_t m_fewest = 0;  // The least that the cache has held since the last trim.
    Deadline m_nextTrim = Deadline::Never();
};

}  // namespace sylar::detail
