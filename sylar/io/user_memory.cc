#include "sylar/io/user_memory.h"

#include "sylar/fiber/fiber.h"
#include "sylar/io/platform.h"

namespace sylar::detail {

bool IsReadable(const void* pointer, size_t size) noexcept {
    const auto start = reinterpret_cast<uintptr_t>(pointer);
    const uintptr_t end = start + size;
    if (!IsPlausible(pointer) || end < start) return size == 0;
    if (t_fiber) {
        const Stack& stack = static_cast<Fiber*>(t_fiber)->stack();
        const auto bottom = reinterpret_cast<uintptr_t>(stack.bottom);
        if (SYLAR_LIKELY(start >= bottom && end <= bottom + stack.size)) return true;
    }
    for (uintptr_t at = start; at < end; at += kLeastPageSize - at % kLeastPageSize) {
        if (!IsWordReadable(at - at % sizeof(uint64_t))) return false;
    }
    return true;
}

}  // namespace sylar::detail
