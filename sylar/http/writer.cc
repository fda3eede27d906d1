#include "sylar/http/writer.h"

#include <unistd.h>

#include <cerrno>

namespace sylar::http::detail {

void Writer::reset(Transport& transport, const Pace& pace) noexcept {
    m_transport = &transport;
    m_pace = pace;
    m_error = 0;
    trim();
}

bool Writer::writeFile(const FileBody& body) {
    const int file = body.file.get();
    if (body.size <= kLargestCopy) {
        // One send for the head and a small file costs less than a send and a sendfile.
        m_output.reserveRoom(body.size);
        const ssize_t count =
            pread(file, m_output.tail(), body.size, static_cast<off_t>(body.offset));
        if (count == static_cast<ssize_t>(body.size)) {
            m_output.commit(body.size);
            return write({});
        }
    }
    // Holding the head back saves a packet. Before a large file, sending it at once measures
    // cheaper.
    constexpr uint64_t kLargeFile = 512 * 1024;
    if (!sendWith({}, {}, body.size < kLargeFile ? More::yes : More::no)) return false;
    for (uint64_t sent = 0; sent < body.size;) {
        const ssize_t count = m_pace.run([&](Deadline deadline) {
            return m_transport->sendFile(file, body.offset + sent, body.size - sent, deadline);
        });
        if (count <= 0) return fail(count == 0 ? EMSGSIZE : errno);  // 0: the file has shrunk.
        sent += count;
    }
    return true;
}

bool Writer::sendPiece(std::string_view data) {
    if (m_body.kind == Framing::Kind::length) {
        if (data.size() > m_body.length) return flush() && fail(EMSGSIZE);
        m_body.length -= data.size();
    }
    if (m_body.kind != Framing::Kind::chunked || data.empty()) return write(data) && flush();
    m_output.appendNumber(data.size(), 16);
    m_output.append("\r\n");
    return sendWith(data, "\r\n", More::no);
}

bool Writer::endBody() {
    const Framing body = std::exchange(m_body, {});
    if (body.length > 0) return flush() && fail(EMSGSIZE);
    return write(body.kind == Framing::Kind::chunked ? "0\r\n\r\n" : "");
}

bool Writer::flush() {
    while (!m_output.empty() && m_error == 0) {
        const iovec all{const_cast<char*>(m_output.view().data()), m_output.size()};
        m_output.consume(sendSome({&all, 1}, More::no));
    }
    m_output.clear();
    return m_error == 0;
}

size_t Writer::sendSome(std::span<const iovec> parts, More more) {
    const ssize_t count =
        m_pace.run([&](Deadline deadline) { return m_transport->send(parts, more, deadline); });
    if (SYLAR_LIKELY(count > 0)) return count;
    fail(count == 0 ? EPIPE : errno);
    return 0;
}

bool Writer::sendWith(std::string_view data, std::string_view suffix, More more) {
    iovec parts[3];
    size_t used = 0;
    for (const std::string_view part : {m_output.view(), data, suffix}) {
        if (!part.empty()) parts[used++] = {const_cast<char*>(part.data()), part.size()};
    }
    for (std::span<iovec> left(parts, used); !left.empty() && m_error == 0;) {
        size_t sent = sendSome(left, more);
        while (!left.empty() && sent >= left.front().iov_len) {
            sent -= left.front().iov_len;
            left = left.subspan(1);
        }
        if (sent > 0) {
            left.front() = {static_cast<char*>(left.front().iov_base) + sent,
                            left.front().iov_len - sent};
        }
    }
    m_output.clear();
    return m_error == 0;
}

bool Writer::fail(int error) noexcept {
    m_error = error;
    m_output.clear();
    return false;
}

}  // namespace sylar::http::detail
