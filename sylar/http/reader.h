// Internal. Reads messages from a stream of bytes, for servers and clients alike. Faults are found
// in the order of the bytes that cause them, and no check looks past its limit, so every split of a
// stream reads the same. After a fault the stream is of no further use.
#pragma once

#include <sys/types.h>

#include "sylar/http/buffer.h"
#include "sylar/http/http_limits.h"
#include "sylar/http/parser.h"

namespace sylar::http::detail {

class Reader {
public:
    class Source {
    public:
        /// As `Transport::receive`, with a deadline of the source's choice.
        virtual ssize_t receive(char* data, size_t size) = 0;

    protected:
        ~Source() = default;
    };

    explicit Reader(Source& source) : m_source(source) {}

    /// Starts on a new stream.
    void reset(const MessageLimits& limits) noexcept;
    void setLimits(const MessageLimits& limits) noexcept { m_limits = limits; }

    /// Calls `receive(data, size)` once to fill the buffer, and returns what that returned.
    template <class Receive>
    ssize_t fillWith(const Receive& receive) {
        // Half of the usual room is enough: a few bytes left over should not double the buffer.
        const std::span<char> room = m_input.prepare(m_input.empty() ? m_readSize : m_readSize / 2);
        const ssize_t count = receive(room.data(), room.size());
        if (count <= 0) return count;
        m_input.commit(count);
        if (count == std::ssize(room) && m_readSize <= kKeptCapacity / 2) m_readSize *= 2;
        return count;
    }

    /// The bytes that were received and not yet read.
    std::string_view buffered() const noexcept { return m_input.view(); }

    /// Drops the empty lines that may come before a request. True if other bytes are left.
    bool skipEmptyLines() noexcept;

    /// The same, but receives the rest of an empty line that has begun. True after a fault too.
    bool findRequest();

    /// These return false after a fault. A request must have been found first.
    bool readHead(HttpRequest& request);
    bool readHead(HttpResponse& response, HttpMethod answered);

    /// Bounds the body that follows, which has no limit until then.
    bool limitBody(uint64_t size) noexcept;

    /// Reads all that is left of the body into `body`.
    bool readWholeBody(std::string& body);

    /// Reads some of the body. Returns 0 at its end and -1 after a fault.
    ssize_t readBody(char* data, size_t size);

    bool bodyDone() const noexcept { return m_body == Framing::Kind::none; }
    bool expectsContinue() const noexcept { return m_parser.expectsContinue(); }
    const Fault& fault() const noexcept { return m_fault; }

private:
    enum class Folding : bool { refused, allowed };

    /// Receives up to the end of the line that starts at offset `start`, and returns that end.
    /// Returns 0 after a fault, which is `tooLong` if the end would lie past `limit`.
    size_t awaitLine(size_t start, size_t limit, const Fault& tooLong);

    /// Likewise for the fields that start at `start`, and the empty line after them.
    size_t awaitFields(size_t start, Folding folding);

    ssize_t fill();
    size_t awaitHead(Folding folding);
    bool startBody(size_t headSize, const Fault& fault);
    bool readChunkFraming();
    ssize_t readData(char* data, size_t size);

    [[gnu::noinline]] bool fillOrFail();
    bool failReceiving(ssize_t result) noexcept;
    [[gnu::noinline]] bool fail(const Fault& fault) noexcept;

    Source& m_source;
    ByteQueue m_input;
    Parser m_parser;
    MessageLimits m_limits;
    Fault m_fault;
    size_t m_readSize = 0;
    Framing::Kind m_body = Framing::Kind::none;  // `none` once the body has been read.
    bool m_afterChunk = false;                   // A line break comes before the next chunk's size.
    uint64_t m_dataLeft = 0;                     // Of the body, or of the current chunk.
    uint64_t m_bodyAllowance = 0;                // What may follow m_dataLeft.
    uint64_t m_extensionAllowance = 0;
};

}  // namespace sylar::http::detail
