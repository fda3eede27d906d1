#include "sylar/http/writer.h"

#include <unistd.h>

#include <cerrno>

#include "sylar/io/iovec_cursor.h"

namespace sylar::http::detail {
namespace {

iovec PartOf(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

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
        const ssize_t count = pread(file, m_output.prepare(body.size).data(), body.size,
                                    static_cast<off_t>(body.offset));
        if (count == static_cast<ssize_t>(body.size)) {
            m_output.commit(body.size);
            return write({});
        }
    }
    // Holding the head back saves a packet. Before a large file, sending it at once measures
    // cheaper.
    constexpr uint64_t kLargeFile = 512 * 1024;
    if (!flush(body.size < kLargeFile ? More::yes : More::no)) return false;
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

bool Writer::flush(More more) {
    while (!m_output.empty() && m_error == 0) {
        const iovec all = PartOf(m_output.view());
        m_output.consume(sendSome({&all, 1}, more));
    }
    m_output.clear();
    return m_error == 0;
}

void Writer::flushWithoutWaiting() {
    if (m_output.empty() || m_error != 0) return;
    const iovec all = PartOf(m_output.view());
    const ssize_t count = m_transport->send({&all, 1}, More::no, Deadline::Immediate());
    if (count > 0) m_output.consume(count);
}

size_t Writer::sendSome(std::span<const iovec> parts, More more) {
    const ssize_t count =
        m_pace.run([&](Deadline deadline) { return m_transport->send(parts, more, deadline); });
    if (SYLAR_LIKELY(count > 0)) return count;
    fail(count == 0 ? EPIPE : errno);
    return 0;
}

bool Writer::sendWith(std::string_view data, std::string_view suffix, More more) {
    const iovec parts[] = {PartOf(m_output.view()), PartOf(data), PartOf(suffix)};
    const size_t used = !suffix.empty() ? 3 : !data.empty() ? 2 : 1;
    for (sylar::detail::IovecCursor left({parts, used}); !left.atEnd() && m_error == 0;) {
        left.advance(sendSome(left.next(), more));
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
