// Internal. The pthread locks that the running fiber or plain thread has taken since it last
// waited.
//
// Allocators and the unwinder take such locks too, and must never park: another fiber would enter
// them half-way through. But they never wait while they hold one. So a lock is *published*, in the
// wait table, only when its holder switches fibers or makes a blocking call, and a contender parks
// only on a published lock. For any other it blocks its thread a moment and looks again.
#pragma once

#include <cstdint>

#include "sylar/fiber/fiber.h"
#include "sylar/hook/lock_tally.h"

namespace sylar::detail {

enum class LockMode : uint8_t { alone, shared };

/// Names the calling fiber's task, or the calling thread, as a holder. Never 0.
inline uint64_t CallerAsHolder() noexcept {
    return t_fiber ? t_fiber->fiberId() : -static_cast<uint64_t>(GetThreadId());
}

/// Each thread has one. None of these calls parks or changes errno.
class HeldLocks {
public:
    bool empty() const noexcept { return m_count == 0 && m_many.empty(); }

    void add(const void* lock, LockMode mode) noexcept {
        t_beforeSwitch = PublishBeforeSwitch;
        const uintptr_t entry = EntryFor(lock, mode);
        if (SYLAR_UNLIKELY(m_count == kFew)) return m_many.add(entry);
        m_few[m_count++] = entry;
    }

    /// Forgets the newest of the first few holds, if that is of `lock`.
    bool removeIfNewest(const void* lock) noexcept {
        const bool newest = m_count > 0 && IsEntryFor(m_few[m_count - 1], lock);
        if (SYLAR_LIKELY(newest)) --m_count;
        return newest;
    }

    /// Forgets one hold of `lock`. False if there is none.
    bool remove(const void* lock) noexcept;

    bool containsAlone(const void* lock) const noexcept;

    /// Moves them all to the wait table.
    void publish() noexcept;

    void clear() noexcept;

private:
    static constexpr size_t kFew = 16;

    // Locks are aligned, which leaves the lowest bit for the mode.
    static uintptr_t EntryFor(const void* lock, LockMode mode) noexcept {
        return reinterpret_cast<uintptr_t>(lock) | static_cast<uintptr_t>(mode);
    }
    static bool IsEntryFor(uintptr_t entry, const void* lock) noexcept {
        return (entry | 1) == EntryFor(lock, LockMode::shared);
    }

    static void PublishBeforeSwitch(Fiber& leaving) noexcept;
    void drain(void (*taken)(uintptr_t entry, size_t holds)) noexcept;

    size_t m_count;  // In m_few.
    uintptr_t m_few[kFew];
    LockTally m_many;  // Those for which m_few had no room.
};

extern SYLAR_THREAD_LOCAL HeldLocks t_heldLocks;

}  // namespace sylar::detail
