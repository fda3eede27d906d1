#include "sylar/hook/held_locks.h"

#include <pthread.h>

#include "sylar/hook/wait_table.h"

namespace sylar::detail {

SYLAR_THREAD_LOCAL HeldLocks t_heldLocks;

namespace {

// In a child, allocators initialise their locks again rather than unlock them.
[[maybe_unused]] const int kForgetHeldLocksInChild =
    pthread_atfork(nullptr, nullptr, [] { t_heldLocks.clear(); });

void PublishHolds(uintptr_t entry, size_t holds) noexcept {
    const uint64_t holder = entry & 1 ? AddressState::kReaders : CallerAsHolder();
    Site site(reinterpret_cast<const void*>(entry & ~uintptr_t{1}));
    // Another holder is one whose lock was destroyed, or unlocked for it.
    if (std::exchange(site->holder, holder) != holder) site->holds = 0;
    site->holds += holds;
}

}  // namespace

bool HeldLocks::remove(const void* lock) noexcept {
    for (size_t index = m_count; index-- > 0;) {
        if (!IsEntryFor(m_few[index], lock)) continue;
        m_few[index] = m_few[--m_count];
        return true;
    }
    return m_many.remove(EntryFor(lock, LockMode::alone)) ||
           m_many.remove(EntryFor(lock, LockMode::shared));
}

bool HeldLocks::containsAlone(const void* lock) const noexcept {
    const uintptr_t entry = EntryFor(lock, LockMode::alone);
    return std::count(m_few, m_few + m_count, entry) > 0 || m_many.contains(entry);
}

void HeldLocks::drain(void (*taken)(uintptr_t, size_t)) noexcept {
    while (m_count > 0) taken(m_few[--m_count], 1);
    m_many.drain(taken);
}

void HeldLocks::publish() noexcept { drain(PublishHolds); }

void HeldLocks::clear() noexcept {
    drain([](uintptr_t /*entry*/, size_t /*holds*/) {});
}

void HeldLocks::PublishBeforeSwitch(Fiber& /*leaving*/) noexcept { t_heldLocks.publish(); }

}  // namespace sylar::detail
