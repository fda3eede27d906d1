// Reads lines, records and frames whole, however the network splits and merges them.
//
//   BufferedStream stream(socket);
//   while (const auto line = stream.readLine(1024)) stream.queue(Answer(*line));
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sylar/net/byte_queue.h"
#include "sylar/net/socket.h"
#include "sylar/net/stream.h"

namespace sylar {

/// A Stream with a buffer in each direction.
///
/// The calls that give a view park until all of it has arrived. It is valid until the next read.
/// When they give nothing they have consumed nothing, and errno is 0 if the stream ended between
/// two messages, EBADMSG if it ended inside one, EMSGSIZE if the message is over the limit, or
/// else the error of the stream beneath. Memory grows with what arrives, up to the limit.
///
/// One fiber may read while another calls `write` or `writeFrame`. `queue` is for a fiber that
/// does both.
class BufferedStream final : public Stream {
public:
    using ptr = std::shared_ptr<BufferedStream>;

    /// The width in bytes of the big-endian length before a frame, which does not count itself.
    /// These are the codings of `ByteArray::writeStringF16`, `F32` and `F64`.
    enum class Prefix : uint8_t { u8 = 1, u16 = 2, u32 = 4, u64 = 8 };

    explicit BufferedStream(Stream::ptr stream) noexcept : m_stream(std::move(stream)) {}
    /// Over a socket, which the destructor does not close.
    explicit BufferedStream(Socket::ptr socket);

    /// What comes before `delimiter`, at most `limit` bytes. The delimiter is consumed too.
    std::optional<std::string_view> readUntil(std::string_view delimiter, size_t limit,
                                              Timeout timeout = {});

    /// A line of at most `limit` bytes, without its "\n" or "\r\n".
    std::optional<std::string_view> readLine(size_t limit, Timeout timeout = {});

    std::optional<std::string_view> readExactly(size_t size, Timeout timeout = {});

    /// The payload of a frame. One over `limit` is refused as soon as its length is known.
    std::optional<std::string_view> readFrame(size_t limit, Prefix prefix = Prefix::u32,
                                              Timeout timeout = {});

    /// All that has arrived, once that is at least `size` bytes, without consuming it.
    std::optional<std::string_view> peek(size_t size = 1, Timeout timeout = {});

    /// What has arrived and has not been consumed. It never parks.
    std::string_view buffered() const noexcept { return m_input.view(); }

    /// Writes a length and `payload` together. EMSGSIZE if the length does not fit `prefix`.
    bool writeFrame(std::string_view payload, Prefix prefix = Prefix::u32, Timeout timeout = {});

    /// Holds `data` back, so that the replies to pipelined requests leave in one write. It goes out
    /// with `flush`, before any write, before a read that needs more input, and once 64 KiB are
    /// held, which is when this call may park and fail. The destructor does not flush.
    bool queue(std::string_view data, Timeout timeout = {});

    /// Writes what is queued. After a failure the rest stays queued.
    bool flush(Timeout timeout = {});

    int read(void* buffer, size_t size) override { return readSome(buffer, size, {}); }
    int write(const void* data, size_t size) override { return writeSome(data, size, {}); }
    using Stream::read;
    using Stream::write;

    /// Flushes, and closes the stream beneath.
    void close() override;

private:
    int readBy(void* buffer, size_t size, Deadline deadline) override {
        return readSome(buffer, size, deadline);
    }
    int writeBy(const void* data, size_t size, Deadline deadline) override {
        return writeSome(data, size, deadline);
    }

    int readSome(void* buffer, size_t size, Timeout timeout);
    int writeSome(const void* data, size_t size, Timeout timeout);
    int fill(Timeout timeout);
    std::optional<size_t> find(std::string_view delimiter, size_t limit, Timeout timeout);
    std::string_view take(size_t before, size_t size, size_t after) noexcept;

    Stream::ptr m_stream;
    detail::ByteQueue m_input;
    detail::ByteQueue m_output;
    size_t m_readSize = 4096;  // Grows while reads fill it.
};

}  // namespace sylar
