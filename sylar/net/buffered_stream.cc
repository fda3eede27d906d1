#include "sylar/net/buffered_stream.h"

#include <cerrno>
#include <climits>

#include "sylar/net/socket_stream.h"

namespace sylar {
namespace {

// The most that is read at once or held back, and the most memory that an empty buffer keeps.
constexpr size_t kStreamBatch = 64 * 1024;

std::nullopt_t NoMessage(int cause) {
    errno = cause;
    return std::nullopt;
}

// Whether a write that returned `count` succeeded. If the stream has ended, errno is EPIPE.
bool WroteSomething(int count) {
    if (count == 0) errno = EPIPE;
    return count > 0;
}

}  // namespace

BufferedStream::BufferedStream(Socket::ptr socket)
    : m_stream(std::make_shared<SocketStream>(std::move(socket), false)) {}

int BufferedStream::fill(Timeout timeout) {
    if (!flush(timeout)) return -1;
    m_input.trim(2 * kStreamBatch);
    const std::span<char> room = m_input.prepare(m_readSize);
    const int count = m_stream->read(room.data(), std::min<size_t>(room.size(), INT_MAX), timeout);
    if (count > 0) m_input.commit(count);
    if (count >= static_cast<int>(m_readSize)) m_readSize = std::min(2 * m_readSize, kStreamBatch);
    return count;
}

std::optional<std::string_view> BufferedStream::peek(size_t size, Timeout timeout) {
    while (m_input.size() < size) {
        const int count = fill(timeout);
        if (count < 0) return std::nullopt;
        if (count == 0) return NoMessage(m_input.empty() ? 0 : EBADMSG);
    }
    return m_input.view();
}

std::optional<size_t> BufferedStream::find(std::string_view delimiter, size_t limit,
                                           Timeout timeout) {
    if (delimiter.empty()) return NoMessage(EINVAL);
    for (size_t searched = 0;;) {
        const std::string_view input = m_input.view();
        const size_t found = delimiter.size() == 1 ? input.find(delimiter[0], searched)
                                                   : input.find(delimiter, searched);
        if (found != input.npos) return found <= limit ? std::optional(found) : NoMessage(EMSGSIZE);
        searched = input.size() - std::min(input.size(), delimiter.size() - 1);
        if (searched > limit) return NoMessage(EMSGSIZE);
        if (!peek(input.size() + 1, timeout)) return std::nullopt;
    }
}

std::string_view BufferedStream::take(size_t before, size_t size, size_t after) noexcept {
    const std::string_view message(m_input.view().data() + before, size);
    m_input.consume(before + size + after);
    return message;
}

std::optional<std::string_view> BufferedStream::readUntil(std::string_view delimiter, size_t limit,
                                                          Timeout timeout) {
    const auto size = find(delimiter, limit, timeout);
    if (!size) return std::nullopt;
    return take(0, *size, delimiter.size());
}

std::optional<std::string_view> BufferedStream::readLine(size_t limit, Timeout timeout) {
    const auto end = find("\n", limit < SIZE_MAX ? limit + 1 : limit, timeout);
    if (!end) return std::nullopt;
    const size_t carriageReturn = m_input.view().substr(0, *end).ends_with('\r') ? 1 : 0;
    if (*end - carriageReturn > limit) return NoMessage(EMSGSIZE);
    return take(0, *end - carriageReturn, carriageReturn + 1);
}

std::optional<std::string_view> BufferedStream::readExactly(size_t size, Timeout timeout) {
    if (!peek(size, timeout)) return std::nullopt;
    return take(0, size, 0);
}

std::optional<std::string_view> BufferedStream::readFrame(size_t limit, Prefix prefix,
                                                          Timeout timeout) {
    const auto width = static_cast<size_t>(prefix);
    if (!peek(width, timeout)) return std::nullopt;
    uint64_t size = 0;
    for (const unsigned char byte : m_input.view().substr(0, width)) size = size << 8 | byte;
    if (size > std::min(limit, SIZE_MAX - width)) return NoMessage(EMSGSIZE);
    if (!peek(width + size, timeout)) return std::nullopt;
    return take(width, size, 0);
}

bool BufferedStream::writeFrame(std::string_view payload, Prefix prefix, Timeout timeout) {
    const auto width = static_cast<size_t>(prefix);
    if (prefix != Prefix::u64 && uint64_t{payload.size()} >> (8 * width) != 0) {
        errno = EMSGSIZE;
        return false;
    }
    // The length travels with the start of the payload; the rest of a large one is not copied.
    const std::string_view start = payload.substr(0, kStreamBatch);
    const std::string_view rest = payload.substr(start.size());
    std::string head;
    head.reserve(width + start.size());
    for (size_t i = width; i-- > 0;) head += static_cast<char>(uint64_t{payload.size()} >> (8 * i));
    head += start;
    return WroteSomething(writeFixSize(head.data(), head.size(), timeout)) &&
           (rest.empty() || WroteSomething(writeFixSize(rest.data(), rest.size(), timeout)));
}

bool BufferedStream::queue(std::string_view data, Timeout timeout) {
    m_output.append(data);
    return m_output.size() < kStreamBatch || flush(timeout);
}

bool BufferedStream::flush(Timeout timeout) {
    while (!m_output.empty()) {
        const int count = m_stream->write(m_output.view().data(), m_output.size(), timeout);
        if (!WroteSomething(count)) return false;
        m_output.consume(count);
        m_output.trim(2 * kStreamBatch);
    }
    return true;
}

int BufferedStream::readSome(void* buffer, size_t size, Timeout timeout) {
    if (m_input.empty() && size > 0) {
        if (size >= m_readSize) return flush(timeout) ? m_stream->read(buffer, size, timeout) : -1;
        if (const int count = fill(timeout); count <= 0) return count;
    }
    return static_cast<int>(m_input.take(buffer, std::min<size_t>(size, INT_MAX)));
}

int BufferedStream::writeSome(const void* data, size_t size, Timeout timeout) {
    return flush(timeout) ? m_stream->write(data, size, timeout) : -1;
}

void BufferedStream::close() {
    flush();
    m_stream->close();
}

}  // namespace sylar
