// Internal. A hierarchical timing wheel: adding and removing take constant time, entries expire
// in order to within a tick of 16 microseconds, and none expires before its deadline.
//
// Time is counted in ticks, read as digits in base 64. An entry stands at the level of the highest
// digit in which its tick differs from the wheel's, in the slot for that digit. So the first slot
// of the lowest occupied level is always the next to come due; when it does, its entries move down.
#pragma once

#include <array>
#include <cstdint>

#include "sylar/base/deadline.h"
#include "sylar/base/intrusive_list.h"

namespace sylar::detail {

class WheelEntry : public ListNode<WheelEntry> {
private:
    friend class TimingWheel;

    uint64_t m_tick = 0;
    uint16_t m_slot = 0;
};

/// Not thread-safe.
class TimingWheel {
public:
    explicit TimingWheel(Clock::time_point now = Clock::now()) noexcept;

    bool empty() const noexcept { return m_occupiedLevels == 0; }

    void add(WheelEntry& entry, Deadline deadline) noexcept;
    void remove(WheelEntry& entry) noexcept;

    /// When to call `popExpired` next. Removals can make it earlier than it has to be.
    Deadline next() const noexcept;

    /// Removes the earliest entry that is due at `now`, or returns null.
    WheelEntry* popExpired(Clock::time_point now) noexcept;

private:
    static constexpr int kTickShift = 14;
    static constexpr int kDigitBits = 6;
    static constexpr int kSlotsPerLevel = 1 << kDigitBits;
    static constexpr int kLevels = 9;

    struct Slot {
        List<WheelEntry, WheelEntry> entries;
        uint64_t earliest = 0;
    };

    void place(WheelEntry& entry) noexcept;
    void vacate(unsigned slot) noexcept;
    unsigned firstSlot() const noexcept;

    uint64_t m_tick;
    uint32_t m_occupiedLevels = 0;
    std::array<uint64_t, kLevels> m_occupiedSlots{};
    std::array<Slot, size_t{kLevels} * kSlotsPerLevel> m_slots;
};

}  // namespace sylar::detail
