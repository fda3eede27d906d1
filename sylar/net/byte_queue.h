// Internal. Bytes that are added at the back and taken from the front, always in one piece.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace sylar::detail {

class ByteQueue {
public:
    bool empty() const noexcept { return m_begin == m_end; }
    size_t size() const noexcept { return m_end - m_begin; }
    size_t capacity() const noexcept { return m_capacity; }
    std::string_view view() const noexcept { return {m_data.get() + m_begin, size()}; }

    /// Room at the back for at least `size` bytes. Only this call moves or overwrites bytes.
    std::span<char> prepare(size_t size) {
        if (m_capacity - m_end < size) makeRoom(size);
        return {m_data.get() + m_end, m_capacity - m_end};
    }

    /// Takes in `size` bytes that were put into that room.
    void commit(size_t size) noexcept { m_end += size; }

    void append(std::string_view data) {
        std::ranges::copy(data, prepare(data.size()).data());
        commit(data.size());
    }

    void consume(size_t size) noexcept {
        m_begin += size;
        if (empty()) m_begin = m_end = 0;
    }

    /// Moves up to `size` bytes into `buffer`, and returns how many.
    size_t take(void* buffer, size_t size) noexcept {
        size = view().copy(static_cast<char*>(buffer), size);
        consume(size);
        return size;
    }

    /// Frees the memory if nothing is in it and it is larger than `keep`.
    void trim(size_t keep = 0) noexcept {
        if (empty() && m_capacity > keep) *this = {};
    }

private:
    // Sliding is chosen only if it moves no more than was consumed, so the time stays linear.
    void makeRoom(size_t wanted) {
        const size_t held = size();
        if (m_begin >= held && m_capacity - held >= wanted) {
            std::memmove(m_data.get(), m_data.get() + m_begin, held);
        } else {
            const size_t capacity = held + std::max(held, wanted);
            auto grown = std::make_unique_for_overwrite<char[]>(capacity);
            std::ranges::copy(view(), grown.get());
            m_data = std::move(grown);
            m_capacity = capacity;
        }
        m_begin = 0;
        m_end = held;
    }

    std::unique_ptr<char[]> m_data;
    size_t m_begin = 0;
    size_t m_end = 0;
    size_t m_capacity = 0;
};

}  // namespace sylar::detail
