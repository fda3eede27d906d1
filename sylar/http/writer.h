// Internal. Gathers small writes into one send, passes large ones on without a copy, and frames a
// streamed body. The first failure sticks: nothing is sent after a gap.
#pragma once

#include "sylar/http/buffer.h"
#include "sylar/http/pace.h"
#include "sylar/http/transport.h"
#include "sylar/http/wire.h"

namespace sylar::http::detail {

/// The calls that return bool return false once sending has failed.
class Writer {
public:
    /// Starts on a new stream.
    void reset(Transport& transport, const Pace& pace) noexcept;
    void setPace(const Pace& pace) noexcept { m_pace = pace; }

    /// What is appended here is sent with the next flush.
    ByteQueue& buffer() noexcept { return m_output; }

    bool write(std::string_view data) {
        if (SYLAR_UNLIKELY(data.size() > kLargestCopy || m_output.size() > kFlushSize)) {
            return sendWith(data, {}, More::no);
        }
        m_output.append(data);
        return m_error == 0;
    }

    [[gnu::noinline]] bool writeFile(const FileBody& body);
    bool flush(More more = More::no);

    /// Sends what the peer takes at once. A failure is left for the next flush to find.
    void flushWithoutWaiting();

    /// Starts a streamed body, after its head.
    void beginBody(Framing framing) noexcept { m_body = framing; }

    /// Sends a piece of it at once. Fails with EMSGSIZE past a declared length.
    bool sendPiece(std::string_view data);

    /// Ends it. Fails with EMSGSIZE short of a declared length.
    bool endBody();

    /// Frees a buffer that has grown large. Nothing may be waiting in it.
    void trim() noexcept { m_output.recycle(kKeptCapacity); }

    /// The errno of the failure, or 0.
    int error() const noexcept { return m_error; }

private:
    static constexpr size_t kLargestCopy = 16 * 1024;
    static constexpr size_t kFlushSize = 40 * 1024;

    /// Sends the buffer, `data` and `suffix`.
    [[gnu::noinline]] bool sendWith(std::string_view data, std::string_view suffix, More more);
    /// Returns 0 after a failure.
    size_t sendSome(std::span<const iovec> parts, More more);
    bool fail(int error) noexcept;

    Transport* m_transport = nullptr;
    ByteQueue m_output;
    Pace m_pace;
    Framing m_body;  // Its length counts down.
    int m_error = 0;
};

}  // namespace sylar::http::detail
