#include "sylar/net/byte_queue.h"

#include <algorithm>
#include <cstring>

namespace sylar::detail {

// Sliding is chosen only if it moves no more than was consumed, so the time stays linear.
ByteQueue::Block ByteQueue::makeRoom(size_t count) {
    constexpr size_t kSmallest = 256;
    const size_t held = size();
    Block other;
    if (m_begin >= held && m_capacity - held >= count) {
        std::memmove(m_block.get(), m_block.get() + m_begin, held);
    } else {
        const size_t capacity = std::max({held + count, held ? 2 * m_capacity : 0, kSmallest});
        other = std::make_unique_for_overwrite<char[]>(capacity);
        view().copy(other.get(), held);
        m_block.swap(other);
        m_capacity = capacity;
    }
    m_begin = 0;
    m_end = held;
    return other;
}

void ByteQueue::makeRoomAndAppend(std::initializer_list<std::string_view> parts) {
    size_t count = 0;
    for (const std::string_view part : parts) count += part.size();
    const Block old = room() < count ? makeRoom(count) : nullptr;  // The parts may lie in it.
    for (const std::string_view part : parts) commit(part.copy(m_block.get() + m_end, part.size()));
}

}  // namespace sylar::detail
