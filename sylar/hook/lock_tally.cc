#include "sylar/hook/lock_tally.h"

#include <atomic>
#include <bit>
#include <span>
#include <utility>

#include "sylar/hook/pages.h"

namespace sylar::detail {
namespace {

constexpr size_t kLeastSlots = 256;
constexpr unsigned kSpareBits = 16;

// An empty table of each smaller size, so that a tally which comes and goes maps nothing.
std::atomic<void*> g_spareSlots[kSpareBits + 1];

/// Puts a table, or null, in the place of the spare of that size. Returns what is left over.
void* TradeForSpare(size_t capacity, void* slots) noexcept {
    const unsigned bits = std::countr_zero(capacity);
    return bits <= kSpareBits ? g_spareSlots[bits].exchange(slots) : slots;
}

}  // namespace

size_t LockTally::homeOf(uintptr_t key) const noexcept {
    return HashAddress(key, std::countr_zero(m_capacity));
}

// The slot that has `key`, or the free one where it belongs.
LockTally::Slot& LockTally::slotFor(uintptr_t key) const noexcept {
    for (size_t index = homeOf(key);; index = (index + 1) & (m_capacity - 1)) {
        if (m_slots[index].count == 0 || m_slots[index].key == key) return m_slots[index];
    }
}

void LockTally::add(uintptr_t key) noexcept {
    if (m_used >= m_capacity / 2) grow();
    Slot& slot = slotFor(key);
    slot.key = key;
    m_used += slot.count++ == 0;
}

bool LockTally::remove(uintptr_t key) noexcept {
    if (empty()) return false;
    Slot& slot = slotFor(key);
    if (slot.count == 0) return false;
    if (--slot.count > 0) return true;
    // A search stops at a free slot, so the rest of this run must find its places again.
    for (size_t index = &slot - m_slots; m_slots[index = (index + 1) & (m_capacity - 1)].count;) {
        const Slot moved = std::exchange(m_slots[index], {});
        slotFor(moved.key) = moved;
    }
    if (--m_used == 0) giveBack();
    return true;
}

void LockTally::drain(void (*taken)(uintptr_t, size_t)) noexcept {
    if (empty()) return;
    for (Slot& slot : std::span(m_slots, m_capacity)) {
        if (slot.count > 0) taken(slot.key, std::exchange(slot.count, 0));
    }
    giveBack();
}

void LockTally::grow() noexcept {
    LockTally old = *this;
    m_capacity = old.empty() ? kLeastSlots : 4 * m_capacity;
    m_slots = static_cast<Slot*>(TradeForSpare(m_capacity, nullptr));
    if (!m_slots) m_slots = MapZeroed<Slot>(m_capacity);
    if (old.empty()) return;
    for (Slot& slot : std::span(old.m_slots, old.m_capacity)) {
        if (slot.count > 0) slotFor(slot.key) = {slot.key, std::exchange(slot.count, 0)};
    }
    old.giveBack();
}

// All its slots must be free.
void LockTally::giveBack() noexcept {
    void* unwanted = TradeForSpare(m_capacity, m_slots);
    if (unwanted) munmap(unwanted, m_capacity * sizeof(Slot));
    *this = {};
}

}  // namespace sylar::detail
