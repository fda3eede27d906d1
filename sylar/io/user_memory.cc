#include "sylar/io/user_memory.h"

#include <atomic>

#include "sylar/fiber/fiber.h"
#include "sylar/io/platform.h"

namespace sylar::detail {
namespace {

// Pages that were readable when the kernel was asked, so that a sound program pays only once.
std::atomic<uintptr_t> g_readablePages[1 << 14];

bool IsPageReadable(uintptr_t page) noexcept {
    std::atomic<uintptr_t>& known = g_readablePages[page % std::size(g_readablePages)];
    if (known.load(std::memory_order_relaxed) == page) return true;
    if (!IsWordReadable(page * kLeastPageSize)) return false;
    known.store(page, std::memory_order_relaxed);
    return true;
}

}  // namespace

bool IsReadable(const void* pointer, size_t size) noexcept {
    const auto start = reinterpret_cast<uintptr_t>(pointer);
    const uintptr_t end = start + size;
    if (size == 0) return true;
    if (!IsPlausible(pointer) || end < start) return false;
    if (t_fiber) {
        const Stack& stack = static_cast<Fiber*>(t_fiber)->stack();
        const auto bottom = reinterpret_cast<uintptr_t>(stack.bottom);
        if (SYLAR_LIKELY(start >= bottom && end <= bottom + stack.size)) return true;
    }
    for (uintptr_t page = start / kLeastPageSize; page <= (end - 1) / kLeastPageSize; ++page) {
        if (!IsPageReadable(page)) return false;
    }
    return true;
}

}  // namespace sylar::detail
