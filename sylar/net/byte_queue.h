// Internal. Bytes that are added at the back and taken from the front, always in one block. Unlike
// a string, it appends inline, is consumed in constant time, and lends out room that it has not
// zeroed.
#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "sylar/base/compiler.h"

namespace sylar::detail {

class ByteQueue {
public:
    ByteQueue() noexcept = default;
    ByteQueue(const ByteQueue& other) { append(other.view()); }
    ByteQueue(ByteQueue&& other) noexcept { swap(other); }
    ByteQueue& operator=(ByteQueue other) noexcept {
        swap(other);
        return *this;
    }

    bool empty() const noexcept { return m_begin == m_end; }
    size_t size() const noexcept { return m_end - m_begin; }
    std::string_view view() const noexcept { return {m_block.get() + m_begin, size()}; }

    /// Room at the back for at least `count` bytes. Only this call and the appends move or
    /// overwrite bytes.
    std::span<char> prepare(size_t count) {
        if (SYLAR_UNLIKELY(room() < count)) makeRoom(count);
        return {m_block.get() + m_end, room()};
    }

    /// Takes in `count` bytes that were put into that room.
    void commit(size_t count) noexcept { m_end += count; }

    /// The parts may be views of this queue, provided that nothing has been consumed from it.
    template <class... Parts>
    [[gnu::always_inline]] void append(const Parts&... parts) {
        appendViews(std::string_view(parts)...);
    }

    void appendNumber(uint64_t number, int base = 10) {
        constexpr size_t kMostDigits = 20;
        char* const out = prepare(kMostDigits).data();
        commit(std::to_chars(out, out + kMostDigits, number, base).ptr - out);
    }

    void consume(size_t count) noexcept {
        m_begin += count;
        if (empty()) clear();
    }

    /// Moves up to `count` bytes into `buffer`, and returns how many.
    size_t take(void* buffer, size_t count) noexcept {
        count = view().copy(static_cast<char*>(buffer), count);
        consume(count);
        return count;
    }

    void clear() noexcept { m_begin = m_end = 0; }

    /// Frees the block if nothing is in it and it is larger than `keep`.
    void trim(size_t keep = 0) noexcept {
        if (SYLAR_UNLIKELY(m_capacity > keep) && empty()) *this = {};
    }

    /// Both of those.
    void recycle(size_t keep) noexcept {
        clear();
        trim(keep);
    }

private:
    using Block = std::unique_ptr<char[]>;

    size_t room() const noexcept { return m_capacity - m_end; }

    template <class... Views>
    [[gnu::always_inline]] void appendViews(Views... parts) {
        const size_t count = (parts.size() + ...);
        if (SYLAR_UNLIKELY(room() <= count)) return makeRoomAndAppend({parts...});
        char* out = m_block.get() + m_end;
        ((out += parts.copy(out, parts.size())), ...);
        commit(count);
    }

    [[gnu::noinline]] void makeRoomAndAppend(std::initializer_list<std::string_view> parts);

    /// Returns the old block, if it had to leave that.
    [[gnu::noinline]] Block makeRoom(size_t count);

    void swap(ByteQueue& other) noexcept {
        std::swap(m_block, other.m_block);
        std::swap(m_capacity, other.m_capacity);
        std::swap(m_begin, other.m_begin);
        std::swap(m_end, other.m_end);
    }

    Block m_block;
    size_t m_capacity = 0;
    size_t m_begin = 0;
    size_t m_end = 0;
};

}  // namespace sylar::detail
