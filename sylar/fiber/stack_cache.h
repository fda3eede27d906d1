// Internal. One worker's spare stacks, of any sizes. A fresh stack costs a page fault and a system
// call, so these keep their pages while they are in demand. They are released after a second or two
// of disuse, but for a few megabytes' worth.
#pragma once

#include <vector>

#include "sylar/base/deadline.h"
#include "sylar/fiber/stack.h"

namespace sylar::detail {

class StackCache {
public:
    StackCache();
    StackCache(const StackCache&) = delete;
    StackCache& operator=(const StackCache&) = delete;
    ~StackCache() { release(m_stacks.size()); }

    /// Makes `cache`, which may be null, the calling thread's. Returns the one before.
    static StackCache* SetCurrent(StackCache* cache) noexcept;

    /// As `AllocateStack` and `ReleaseStack`, through the calling thread's cache if it has one.
    static Stack Allocate(size_t size);
    static void Release(const Stack& stack) noexcept;

    /// Takes the most recently used stack that `AllocateStack(size)` could have given, if any.
    bool take(size_t size, Stack& stack) noexcept;

    /// Keeps `stack`, on which the caller may still be running.
    void put(const Stack& stack) noexcept;

    /// Releases a batch of the stacks that nobody has needed. Returns when to call it again.
    Deadline trim(Clock::time_point now) noexcept;

private:
    void release(size_t count) noexcept;

    std::vector<Stack> m_stacks;  // Oldest first.
    size_t m_bytes = 0;
    size_t m_unneeded = 0;  // How many of the oldest have stayed here since the last trim began.
    Deadline m_nextTrim = Deadline::Never();
};

}  // namespace sylar::detail
