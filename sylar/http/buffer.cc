#include "sylar/http/buffer.h"

#include <bit>

namespace sylar::http::detail {

void Buffer::makeRoom(size_t count) {
    if (m_capacity - size() < count) {
        grow(count);
        return;
    }
    std::memmove(m_block.get(), m_block.get() + m_begin, size());
    m_end -= std::exchange(m_begin, 0);
}

void Buffer::growAndAppend(std::initializer_list<std::string_view> parts) {
    size_t count = 0;
    for (const std::string_view part : parts) count += part.size();
    if (count == 0) return;
    const Block old = room() < count ? grow(count) : nullptr;  // The parts may lie in it.
    for (const std::string_view part : parts) commit(part.copy(tail(), part.size()));
}

Buffer::Block Buffer::grow(size_t count) {
    constexpr size_t kSmallest = 256;
    const size_t capacity = std::bit_ceil(std::max(size() + count, kSmallest));
    Block block(new char[capacity]);
    m_end = view().copy(block.get(), size());
    m_begin = 0;
    m_capacity = capacity;
    return std::exchange(m_block, std::move(block));
}

}  // namespace sylar::http::detail
