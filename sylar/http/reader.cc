#include "sylar/http/reader.h"

#include <cctype>
#include <cerrno>
#include <limits>

namespace sylar::http::detail {
namespace {

constexpr Fault kBodyTooLarge{HttpStatus::PAYLOAD_TOO_LARGE, "the body is over the size limit"};
constexpr Fault kLineTooLong{HttpStatus::URI_TOO_LONG, "the first line is over the size limit"};
constexpr Fault kFieldsTooLarge{HttpStatus::REQUEST_HEADER_FIELDS_TOO_LARGE,
                                "the header is over the size limit"};
constexpr Fault kChunkLineTooLong = Malformed("the chunk extensions are too long");

constexpr uint64_t kNoBodyLimit = std::numeric_limits<uint64_t>::max();
constexpr size_t kLongestChunkLine = 4096;
constexpr size_t kPlainChunkLine = 20;  // Sixteen digits and two line breaks.
constexpr size_t kSmallestRead = 512;

/// From this size on, data goes from the source straight to the caller.
constexpr size_t kDirectRead = 8 * 1024;

bool IsLastChunkLine(std::string_view line) {
    const size_t zeros = line.find_first_not_of('0');
    return zeros > 0 && !std::isxdigit(static_cast<unsigned char>(line[zeros]));
}

}  // namespace

void Reader::reset(const MessageLimits& limits) noexcept {
    m_input.recycle(kKeptCapacity);
    m_limits = limits;
    m_readSize = std::max(limits.bufferSize, kSmallestRead);
    m_fault = {};
    m_body = Framing::Kind::none;
}

ssize_t Reader::fill() {
    return fillWith([this](char* data, size_t size) { return m_source.receive(data, size); });
}

bool Reader::skipEmptyLines() noexcept {
    while (m_input.view().starts_with("\r\n")) m_input.consume(2);
    return !m_input.empty();
}

bool Reader::findRequest() {
    while (skipEmptyLines()) {
        if (SYLAR_LIKELY(m_input.view() != "\r") || !fillOrFail()) return true;
    }
    return false;
}

bool Reader::readHead(HttpRequest& request) {
    if (m_fault) return false;
    // Another protocol, such as TLS, may never send the line break that would be waited for.
    if (!kTokenBytes.has(m_input.view().front())) return fail(Malformed("this is not HTTP"));
    const size_t size = awaitHead(Folding::refused);
    return size && startBody(size, m_parser.parseHead(m_input.view().substr(0, size), request));
}

bool Reader::readHead(HttpResponse& response, HttpMethod answered) {
    const size_t size = awaitHead(Folding::allowed);
    return size &&
           startBody(size, m_parser.parseHead(m_input.view().substr(0, size), response, answered));
}

size_t Reader::awaitHead(Folding folding) {
    const size_t lineEnd = awaitLine(0, m_limits.maxLineSize, kLineTooLong);
    return lineEnd ? awaitFields(lineEnd, folding) : 0;
}

inline size_t Reader::awaitLine(size_t start, size_t limit, const Fault& tooLong) {
    for (size_t scanned = start;;) {
        const std::string_view input = m_input.view().substr(0, limit);
        const size_t end = input.find('\n', scanned);
        if (SYLAR_LIKELY(end != std::string_view::npos)) {
            if (SYLAR_LIKELY(end > start && input[end - 1] == '\r')) return end + 1;
            fail(Malformed("a line ends without CR"));
            return 0;
        }
        scanned = std::max(scanned, input.size());
        if (!(input.size() < limit ? fillOrFail() : fail(tooLong))) return 0;
    }
}

size_t Reader::awaitFields(size_t start, Folding folding) {
    for (;;) {
        const size_t end = awaitLine(start, m_limits.maxHeaderSize, kFieldsTooLarge);
        if (end == 0 || end == start + 2) return end;
        if (IsBlank(m_input.view()[start]) && folding == Folding::refused) {
            fail(Malformed("a header field is folded"));
            return 0;
        }
        start = end;
    }
}

bool Reader::startBody(size_t headSize, const Fault& fault) {
    if (fault) return fail(fault);
    m_input.consume(headSize);
    m_body = m_parser.framing().kind;
    m_dataLeft = m_parser.framing().length;
    m_afterChunk = false;
    m_bodyAllowance = kNoBodyLimit;
    m_extensionAllowance = kLongestChunkLine;
    return true;
}

bool Reader::limitBody(uint64_t size) noexcept {
    if (m_dataLeft > size) return fail(kBodyTooLarge);
    m_bodyAllowance = size - m_dataLeft;
    return true;
}

bool Reader::readWholeBody(std::string& body) {
    // A declared length is only a claim, so memory is touched no faster than bytes arrive.
    constexpr size_t kLargestStep = 128 * 1024;
    constexpr size_t kTrustedLength = 1024 * 1024;
    size_t filled = 0;
    while (!bodyDone()) {
        if (filled == body.size()) {
            size_t step = std::clamp(filled, kDirectRead, kLargestStep);
            if (m_body == Framing::Kind::length) {
                step = std::min<uint64_t>(m_dataLeft, std::max(step, m_input.size()));
                if (filled + step > body.capacity()) {
                    body.reserve(filled + std::min<uint64_t>(m_dataLeft,
                                                             std::max(3 * filled, kTrustedLength)));
                }
            }
            body.resize(filled + step);
        }
        const ssize_t count = readBody(&body[filled], body.size() - filled);
        if (count < 0) break;
        filled += count;
    }
    body.resize(filled);
    return !m_fault;
}

ssize_t Reader::readBody(char* data, size_t size) {
    if (m_fault) return -1;
    if (m_body == Framing::Kind::chunked && m_dataLeft == 0 && !readChunkFraming()) return -1;
    if (bodyDone() || size == 0) return 0;

    const bool untilClose = m_body == Framing::Kind::until_close;
    const ssize_t count = readData(data, untilClose ? size : std::min<uint64_t>(size, m_dataLeft));
    if (count < 0 || (count == 0 && !untilClose)) {
        failReceiving(count);
        return -1;
    }
    if (untilClose) {
        if (static_cast<uint64_t>(count) > m_bodyAllowance) {
            fail(kBodyTooLarge);
            return -1;
        }
        m_bodyAllowance -= count;
        if (count == 0) m_body = Framing::Kind::none;
        return count;
    }
    m_dataLeft -= count;
    if (m_body == Framing::Kind::chunked) {
        m_parser.passChunkData({data, static_cast<size_t>(count)});
        m_extensionAllowance += count;
    } else if (m_dataLeft == 0) {
        m_body = Framing::Kind::none;
    }
    return count;
}

ssize_t Reader::readData(char* data, size_t size) {
    if (m_input.empty()) {
        if (size >= kDirectRead) return m_source.receive(data, size);
        if (const ssize_t count = fill(); count <= 0) return count;
    }
    return static_cast<ssize_t>(m_input.take(data, size));
}

bool Reader::readChunkFraming() {
    const size_t start = m_afterChunk ? awaitLine(0, 2, Malformed("a chunk is too long")) : 0;
    if (m_fault) return false;
    size_t end = awaitLine(start, kLongestChunkLine, kChunkLineTooLong);
    if (end == 0) return false;

    // Extensions may not outweigh the data, or the body limit would not bound the input.
    const size_t extension = end - std::min(end, kPlainChunkLine);
    if (extension > m_extensionAllowance) return fail(kChunkLineTooLong);
    m_extensionAllowance -= extension;

    const bool last = IsLastChunkLine(m_input.view().substr(start, end - start));
    if (last && (end = awaitFields(end, Folding::refused)) == 0) return false;
    if (const Fault fault = m_parser.parseChunkFraming(m_input.view().substr(0, end), m_dataLeft)) {
        return fail(fault);
    }
    m_input.consume(end);
    m_afterChunk = true;
    if (last) m_body = Framing::Kind::none;
    return limitBody(m_bodyAllowance);
}

bool Reader::fillOrFail() {
    const ssize_t count = fill();
    return count > 0 || failReceiving(count);
}

bool Reader::failReceiving(ssize_t result) noexcept {
    const int error = result == 0 ? ECONNRESET : errno;
    if (error == ETIMEDOUT) {
        return fail({HttpStatus::REQUEST_TIMEOUT, "the message came too slowly", error});
    }
    return fail({HttpStatus::BAD_REQUEST, "the connection ended before the message did", error});
}

bool Reader::fail(const Fault& fault) noexcept {
    m_fault = fault;
    return false;
}

}  // namespace sylar::http::detail
