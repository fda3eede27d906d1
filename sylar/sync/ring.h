// Internal. A first-in, first-out buffer whose storage doubles on demand, so that a channel with a
// large capacity costs only what it has had to hold. The storage size is zero or a power of two.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace sylar::detail {

template <class T>
class Ring {
public:
    Ring() noexcept = default;
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() {
        while (m_size > 0) popFront();
        freeStorage();
    }

    size_t size() const noexcept { return m_size; }
    T& front() noexcept { return m_items[m_first]; }

    void popFront() noexcept {
        std::destroy_at(&front());
        m_first = wrap(m_first + 1);
        --m_size;
    }

    /// Makes room for one more item. Throws `std::bad_alloc` with nothing changed.
    void reserveOne() {
        if (m_size < m_slots) return;
        const size_t slots = m_slots == 0 ? 1 : 2 * m_slots;
        moveTo(std::allocator<T>().allocate(slots), slots);
    }

    /// There must be room.
    void pushBack(T&& item) noexcept {
        std::construct_at(m_items + wrap(m_first + m_size), std::move(item));
        ++m_size;
    }

private:
    size_t wrap(size_t index) const noexcept { return index & (m_slots - 1); }

    void moveTo(T* items, size_t slots) noexcept {
        const size_t size = m_size;
        for (T* next = items; m_size > 0; popFront()) std::construct_at(next++, std::move(front()));
        freeStorage();
        m_items = items;
        m_slots = slots;
        m_first = 0;
        m_size = size;
    }

    void freeStorage() noexcept {
        if (m_items) std::allocator<T>().deallocate(m_items, m_slots);
    }

    T* m_items = nullptr;
    size_t m_slots = 0;
    size_t m_first = 0;
    size_t m_size = 0;
};

}  // namespace sylar::detail
