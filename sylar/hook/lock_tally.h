// Internal. Counts a thread's holds of many locks, in constant time each and without malloc.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sylar::detail {

/// A multiset of numbers that are not 0. All-zero bytes are an empty one, which owns no memory. It
/// belongs to one thread. None of these calls parks or changes errno.
class LockTally {
public:
    bool empty() const noexcept { return m_used == 0; }
    bool contains(uintptr_t key) const noexcept { return !empty() && slotFor(key).count > 0; }

    void add(uintptr_t key) noexcept;

    /// Takes one `key` out. False if there is none.
    bool remove(uintptr_t key) noexcept;

    /// Empties it, and tells `taken` each key and its count.
    void drain(void (*taken)(uintptr_t key, size_t count)) noexcept;

private:
    struct Slot {
        uintptr_t key;
        size_t count;  // 0 in a free slot.
    };

    size_t homeOf(uintptr_t key) const noexcept;
    Slot& slotFor(uintptr_t key) const noexcept;
    void grow() noexcept;
    void giveBack() noexcept;

    Slot* m_slots;  // A hash table with linear probing, at most half full.
    size_t m_capacity;
    size_t m_used;
};

}  // namespace sylar::detail
