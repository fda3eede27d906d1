#include "sylar/hook/held_locks.h"

#include <pthread.h>

#include "sylar/hook/pages.h"
#include "sylar/hook/wait_table.h"

namespace sylar::detail {

SYLAR_THREAD_LOCAL HeldLocks t_heldLocks;

namespace {

constexpr size_t kMostHeldLocks = size_t{1} << 24;

// In a child, allocators initialise their locks again rather than unlock them.
[[maybe_unused]] const int kForgetHeldLocksInChild =
    pthread_atfork(nullptr, nullptr, [] { t_heldLocks.clear(); });

}  // namespace

void HeldLocks::addToMany(uintptr_t entry) noexcept {
    if (m_count == kMostHeldLocks) publish();
    if (m_count == kFew) m_many = MapZeroed<uintptr_t>(kMostHeldLocks);
    at(m_count++) = entry;
}

void HeldLocks::shrinkTo(size_t count) noexcept {
    if (m_count > kFew && count <= kFew) munmap(m_many, kMostHeldLocks * sizeof *m_many);
    m_count = count;
}

void HeldLocks::clear() noexcept { shrinkTo(0); }

bool HeldLocks::remove(const void* lock) noexcept {
    for (size_t index = m_count; index-- > 0;) {
        uintptr_t& entry = at(index);
        if (!IsEntryFor(entry, lock)) continue;
        entry = at(m_count - 1);
        shrinkTo(m_count - 1);
        return true;
    }
    return false;
}

bool HeldLocks::contains(const void* lock, LockMode mode) noexcept {
    for (size_t index = m_count; index-- > 0;) {
        if (at(index) == EntryFor(lock, mode)) return true;
    }
    return false;
}

void HeldLocks::publish() noexcept {
    for (size_t index = 0; index < m_count; ++index) {
        const uintptr_t entry = at(index);
        const uint64_t holder = entry & 1 ? AddressState::kReaders : CallerAsHolder();
        Site site(reinterpret_cast<const void*>(entry & ~uintptr_t{1}));
        // Another holder is one whose lock was destroyed, or unlocked for it.
        if (std::exchange(site->holder, holder) != holder) site->holds = 0;
        ++site->holds;
    }
    clear();
}

void HeldLocks::PublishBeforeSwitch(Fiber& /*leaving*/) noexcept { t_heldLocks.publish(); }

}  // namespace sylar::detail
