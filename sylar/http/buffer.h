// Internal. A queue of bytes in one block. Unlike a string, it appends inline, is consumed from the
// front in constant time, and lends out room that it has not zeroed.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "sylar/base/compiler.h"

namespace sylar::http::detail {

class Buffer {
public:
    Buffer() noexcept = default;
    Buffer(const Buffer& other) { append(other.view()); }
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer other) noexcept {
        swap(other);
        return *this;
    }

    std::string_view view() const noexcept { return {m_block.get() + m_begin, size()}; }
    size_t size() const noexcept { return m_end - m_begin; }
    bool empty() const noexcept { return m_begin == m_end; }
    size_t capacity() const noexcept { return m_capacity; }

    /// The parts may be views of this buffer.
    template <class... Parts>
    [[gnu::always_inline]] void append(const Parts&... parts) {
        appendViews(std::string_view(parts)...);
    }

    void appendNumber(uint64_t number, int base = 10) {
        constexpr size_t kMostDigits = 20;
        reserveRoom(kMostDigits);
        commit(std::to_chars(tail(), tail() + kMostDigits, number, base).ptr - tail());
    }

    /// To fill the buffer in place: reserve room, write at the tail and commit what was written.
    void reserveRoom(size_t count) {
        if (SYLAR_UNLIKELY(room() < count)) makeRoom(count);
    }
    size_t room() const noexcept { return m_capacity - m_end; }
    char* tail() noexcept { return m_block.get() + m_end; }
    void commit(size_t count) noexcept { m_end += count; }

    void consume(size_t count) noexcept {
        m_begin += count;
        if (empty()) clear();
    }

    void clear() noexcept { m_begin = m_end = 0; }

    /// Empties the buffer, and frees a block larger than `keep`.
    void recycle(size_t keep) noexcept {
        clear();
        if (SYLAR_UNLIKELY(m_capacity > keep)) Buffer().swap(*this);
    }

private:
    using Block = std::unique_ptr<char[]>;

    template <class... Views>
    [[gnu::always_inline]] void appendViews(Views... parts) {
        const size_t count = (parts.size() + ...);
        if (SYLAR_UNLIKELY(room() <= count)) return growAndAppend({parts...});
        char* out = tail();
        ((out += parts.copy(out, parts.size())), ...);
        commit(count);
    }

    [[gnu::noinline]] void growAndAppend(std::initializer_list<std::string_view> parts);

    void swap(Buffer& other) noexcept {
        std::swap(m_block, other.m_block);
        std::swap(m_capacity, other.m_capacity);
        std::swap(m_begin, other.m_begin);
        std::swap(m_end, other.m_end);
    }

    [[gnu::noinline]] void makeRoom(size_t count);

    /// Moves to a block with room for `count` more bytes, and returns the old one.
    [[gnu::noinline]] Block grow(size_t count);

    Block m_block;
    size_t m_capacity = 0;
    size_t m_begin = 0;
    size_t m_end = 0;
};

/// The largest block that a connection or message keeps for its next use.
inline constexpr size_t kKeptCapacity = 64 * 1024;

}  // namespace sylar::http::detail
