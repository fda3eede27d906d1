#include "sylar/timer/timing_wheel.h"

#include <bit>

#include "sylar/base/compiler.h"

namespace sylar::detail {
namespace {

uint64_t Nanoseconds(Clock::time_point time) noexcept {
    return std::max<int64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count(), 0);
}

}  // namespace

TimingWheel::TimingWheel(Clock::time_point now) noexcept : m_tick(Nanoseconds(now) >> kTickShift) {}

SYLAR_HOT void TimingWheel::add(WheelEntry& entry, Deadline deadline) noexcept {
    const uint64_t roundedUp = Nanoseconds(deadline.when()) + (uint64_t{1} << kTickShift) - 1;
    entry.m_tick = std::max(roundedUp >> kTickShift, m_tick);
    place(entry);
}

SYLAR_HOT void TimingWheel::place(WheelEntry& entry) noexcept {
    const unsigned level = (std::bit_width((entry.m_tick ^ m_tick) | 1) - 1) / kDigitBits;
    const unsigned digit = (entry.m_tick >> (level * kDigitBits)) % kSlotsPerLevel;
    entry.m_slot = level * kSlotsPerLevel + digit;
    Slot& slot = m_slots[entry.m_slot];
    slot.earliest = slot.entries.empty() ? entry.m_tick : std::min(slot.earliest, entry.m_tick);
    slot.entries.pushBack(entry);
    m_occupiedSlots[level] |= uint64_t{1} << digit;
    m_occupiedLevels |= 1U << level;
}

SYLAR_HOT void TimingWheel::remove(WheelEntry& entry) noexcept {
    Slot& slot = m_slots[entry.m_slot];
    slot.entries.remove(entry);
    if (slot.entries.empty()) vacate(entry.m_slot);
}

void TimingWheel::vacate(unsigned slot) noexcept {
    const unsigned level = slot / kSlotsPerLevel;
    m_occupiedSlots[level] &= ~(uint64_t{1} << slot % kSlotsPerLevel);
    if (m_occupiedSlots[level] == 0) m_occupiedLevels &= ~(1U << level);
}

unsigned TimingWheel::firstSlot() const noexcept {
    const unsigned level = std::countr_zero(m_occupiedLevels);
    return level * kSlotsPerLevel + std::countr_zero(m_occupiedSlots[level]);
}

SYLAR_HOT Deadline TimingWheel::next() const noexcept {
    if (empty()) return Deadline::Never();
    const uint64_t nanoseconds = m_slots[firstSlot()].earliest << kTickShift;
    if (nanoseconds > INT64_MAX) return Deadline::Never();
    return Clock::time_point(std::chrono::nanoseconds(nanoseconds));
}

SYLAR_HOT WheelEntry* TimingWheel::popExpired(Clock::time_point now) noexcept {
    const uint64_t nowTick = Nanoseconds(now) >> kTickShift;
    while (!empty()) {
        const unsigned index = firstSlot();
        Slot& slot = m_slots[index];
        if (slot.earliest > nowTick) return nullptr;
        m_tick = slot.earliest;
        if (index < kSlotsPerLevel) {
            WheelEntry* entry = slot.entries.front();
            remove(*entry);
            return entry;
        }
        List<WheelEntry, WheelEntry> descending(std::move(slot.entries));
        vacate(index);
        while (WheelEntry* entry = descending.popFront()) place(*entry);
    }
    m_tick = std::max(m_tick, nowTick);
    return nullptr;
}

}  // namespace sylar::detail
