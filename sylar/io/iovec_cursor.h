// Internal. Walks a caller's buffers as a transfer proceeds, without changing their descriptions.
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>
#include <span>

#include "sylar/io/user_memory.h"

namespace sylar::detail {

class IovecCursor {
public:
    explicit IovecCursor(std::span<const iovec> parts) noexcept : m_parts(parts) { advance(0); }

    bool atEnd() const noexcept { return m_parts.empty(); }

    /// The buffers for the next system call: the rest of one that is half done, or all that remain.
    std::span<const iovec> next() noexcept {
        if (m_offset == 0) return m_parts;
        m_rest = {static_cast<char*>(m_parts[0].iov_base) + m_offset,
                  m_parts[0].iov_len - m_offset};
        return {&m_rest, 1};
    }

    void advance(size_t count) noexcept {
        for (m_offset += count; !atEnd() && m_offset >= m_parts[0].iov_len;) {
            m_offset -= m_parts[0].iov_len;
            m_parts = m_parts.subspan(1);
        }
    }

private:
    std::span<const iovec> m_parts;
    size_t m_offset = 0;
    iovec m_rest{};
};

/// A caller's buffers, or none if the kernel is going to refuse them.
inline std::span<const iovec> PartsOrNone(const iovec* parts, size_t count) noexcept {
    return {parts, count <= IOV_MAX && IsReadable(parts, count * sizeof *parts) ? count : 0};
}

/// A message of these buffers, with no address and no ancillary data.
inline msghdr MessageOf(std::span<const iovec> parts) noexcept {
    msghdr message{};
    message.msg_iov = const_cast<iovec*>(parts.data());
    message.msg_iovlen = parts.size();
    return message;
}

inline std::span<const iovec> PartsOf(const msghdr& message) noexcept {
    return {message.msg_iov, static_cast<size_t>(message.msg_iovlen)};
}

inline size_t TotalSize(std::span<const iovec> parts) noexcept {
    size_t total = 0;
    for (const iovec& part : parts) total += part.iov_len;
    return total;
}

}  // namespace sylar::detail
