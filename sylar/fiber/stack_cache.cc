#include "sylar/fiber/stack_cache.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sylar/base/compiler.h"

namespace sylar::detail {
namespace {

constexpr size_t kCacheCapacity = 16384;
constexpr size_t kScarceCapacity = 2048;  // The other workers must still be able to get stacks.
constexpr size_t kAlwaysCachedBytes = size_t{8} << 20;
constexpr auto kTrimInterval = std::chrono::seconds(1);

// Each release is a system call, and the worker's fibers wait meanwhile.
constexpr size_t kReleaseBatch = 64;

SYLAR_THREAD_LOCAL StackCache* t_stackCache = nullptr;

}  // namespace

StackCache::StackCache() { m_stacks.reserve(kCacheCapacity); }

StackCache* StackCache::SetCurrent(StackCache* cache) noexcept {
    return std::exchange(t_stackCache, cache);
}

Stack StackCache::Allocate(size_t size) {
    CheckStackSize(size);
    Stack stack;
    return t_stackCache && t_stackCache->take(size, stack) ? stack : AllocateStack(size);
}

void StackCache::Release(const Stack& stack) noexcept {
    t_stackCache ? t_stackCache->put(stack) : ReleaseStack(stack);
}

SYLAR_HOT bool StackCache::take(size_t size, Stack& stack) noexcept {
    const size_t wanted = StackSizeFor(size);
    const auto found = std::find_if(m_stacks.rbegin(), m_stacks.rend(),
                                    [&](const Stack& spare) { return spare.size == wanted; });
    if (found == m_stacks.rend()) return false;
    stack = *found;
    const auto place = m_stacks.erase(found.base() - 1);
    if (std::cmp_less(place - m_stacks.begin(), m_unneeded)) --m_unneeded;
    m_bytes -= stack.size;
    return true;
}

SYLAR_HOT void StackCache::put(const Stack& stack) noexcept {
    if (m_stacks.size() >= (stack.scarce ? kScarceCapacity : kCacheCapacity))
        release(kReleaseBatch);
    m_stacks.push_back(stack);
    m_bytes += stack.size;
}

SYLAR_HOT Deadline StackCache::trim(Clock::time_point now) noexcept {
    if (now >= m_nextTrim.when()) {
        size_t count = 0;
        for (size_t left = m_bytes;
             count < std::min(m_unneeded, kReleaseBatch) && left > kAlwaysCachedBytes; ++count) {
            left -= m_stacks[count].size;
        }
        release(count);
        if (count < kReleaseBatch) m_nextTrim = Deadline::Never();
    }
    if (m_nextTrim.isNever() && m_bytes > kAlwaysCachedBytes) {
        m_nextTrim = now + kTrimInterval;
        m_unneeded = m_stacks.size();
    }
    return m_nextTrim;
}

void StackCache::release(size_t count) noexcept {
    for (const Stack& stack : std::span(m_stacks).first(count)) {
        m_bytes -= stack.size;
        ReleaseStack(stack);
    }
    m_stacks.erase(m_stacks.begin(), m_stacks.begin() + static_cast<ptrdiff_t>(count));
    m_unneeded -= std::min(m_unneeded, count);
}

}  // namespace sylar::detail
