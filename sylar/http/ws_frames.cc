#include "sylar/http/ws_frames.h"

#include <sys/random.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include <cerrno>
#include <cstring>
#include <new>

namespace sylar::http::detail {
namespace {

WslayContext MakeWslayContext(const wslay_frame_callbacks& callbacks, void* owner) {
    wslay_frame_context_ptr context = nullptr;
    if (wslay_frame_context_init(&context, &callbacks, owner) != 0) throw std::bad_alloc();
    return {context, wslay_frame_context_free};
}

WSEvent Violation(const char* reason, WSCloseCode code = WSCloseCode::protocol_error) {
    return {WSEvent::Kind::violation, reason, code};
}

/// The length of the character beyond ASCII that starts `text`, or 0 (RFC 3629, section 4).
size_t Utf8SequenceSize(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return 0;
    // The second byte's range rules out overlong forms, surrogates and all past U+10FFFF.
    unsigned char lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned char highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; ++i, lowest = 0x80, highest = 0xbf) {
        const auto byte = static_cast<unsigned char>(text[i]);
        if (byte < lowest || byte > highest) return 0;
    }
    return size;
}

bool StartsWithAsciiWord(std::string_view text) {
    uint64_t word = 0;
    if (text.size() < sizeof word) return false;
    std::memcpy(&word, text.data(), sizeof word);
    return (word & 0x8080'8080'8080'8080) == 0;
}

}  // namespace

bool IsUtf8(std::string_view text) noexcept {
    while (!text.empty()) {
        size_t size = 1;
        if (static_cast<unsigned char>(text[0]) >= 0x80) {
            size = Utf8SequenceSize(text);
            if (size == 0) return false;
        } else if (StartsWithAsciiWord(text)) {
            size = sizeof(uint64_t);
        }
        text.remove_prefix(size);
    }
    return true;
}

WSFrameReader::WSFrameReader(Transport& transport, WSRole role, uint64_t maxMessageSize,
                             std::string_view received)
    : m_transport(transport),
      m_role(role),
      m_maxMessageSize(maxMessageSize),
      m_context(MakeWslayContext({nullptr,
                                  [](uint8_t* data, size_t size, int, void* self) {
                                      return static_cast<WSFrameReader*>(self)->supply(
                                          reinterpret_cast<char*>(data), size);
                                  },
                                  nullptr},
                                 this)) {
    m_ahead.append(received);
}

WSEvent WSFrameReader::next(Deadline deadline) {
    m_deadline = deadline;
    m_error = 0;
    for (;;) {
        // wslay asks for 4 KiB at a time, so a large frame is received ahead of it.
        constexpr size_t kWslayRead = 4096;
        if (m_frameLeft > kWslayRead && m_ahead.empty()) m_ahead.prepare(kKeptCapacity);

        wslay_frame_iocb frame{};
        const ssize_t result = wslay_frame_recv(m_context.get(), &frame);
        if (result == WSLAY_ERR_WANT_READ) {
            if (m_error == 0) continue;
            const bool resumable = m_error == ETIMEDOUT || m_error == ECANCELED;
            return {.kind = resumable ? WSEvent::Kind::interrupted : WSEvent::Kind::lost,
                    .error = m_error};
        }
        if (result < 0) return Violation("a frame is malformed");
        if (m_frameLeft == 0) {
            if (std::optional<WSEvent> violation = startFrame(frame)) return std::move(*violation);
        }
        const bool control = wslay_is_ctrl_frame(frame.opcode);
        (control ? m_control : m_message)
            .append(reinterpret_cast<const char*>(frame.data), frame.data_length);
        m_frameLeft -= frame.data_length;
        if (m_frameLeft == 0 && control) return finishControl(frame.opcode);
        if (m_frameLeft == 0 && frame.fin) return finishMessage();
    }
}

ssize_t WSFrameReader::supply(char* data, size_t size) {
    if (m_ahead.empty()) {
        const std::span<char> room = m_ahead.prepare(0);
        if (m_frameLeft <= size || room.size() <= size) return receive(data, size);
        const ssize_t count = receive(room.data(), room.size());
        if (count < 0) return count;
        m_ahead.commit(count);
    }
    return static_cast<ssize_t>(m_ahead.take(data, size));
}

ssize_t WSFrameReader::receive(char* data, size_t size) {
    const ssize_t count = TransferBy(
        m_deadline, [&](Deadline deadline) { return m_transport.receive(data, size, deadline); });
    if (count > 0) {
        m_bytesReceived += count;
        return count;
    }
    m_error = count == 0 ? ECONNRESET : errno;
    return -1;
}

std::optional<WSEvent> WSFrameReader::startFrame(const wslay_frame_iocb& frame) {
    if (frame.rsv != 0) return Violation("a reserved bit is set");
    if ((frame.mask != 0) != (m_role == WSRole::server)) {
        return Violation("clients must mask frames, and servers must not");
    }
    m_frameLeft = frame.payload_length;
    switch (frame.opcode) {
        case WSFrameHead::CLOSE:
        case WSFrameHead::PING:
        case WSFrameHead::PONG:
            return std::nullopt;
        case WSFrameHead::TEXT_FRAME:
        case WSFrameHead::BIN_FRAME:
            if (m_messageOpcode != WSFrameHead::CONTINUE) {
                return Violation("a message starts inside another");
            }
            m_messageOpcode = frame.opcode;
            break;
        case WSFrameHead::CONTINUE:
            if (m_messageOpcode == WSFrameHead::CONTINUE) {
                return Violation("there is no message to continue");
            }
            break;
        default:
            return Violation("an opcode is reserved");
    }
    if (frame.payload_length > m_maxMessageSize - m_message.size()) {
        return Violation("the message is over the size limit", WSCloseCode::too_big);
    }
    // A declared length is only a claim, so a large one is not taken on trust.
    constexpr uint64_t kTrustedPayload = 1024 * 1024;
    if (m_message.empty()) m_message.reserve(std::min(frame.payload_length, kTrustedPayload));
    return std::nullopt;
}

WSEvent WSFrameReader::finishControl(uint8_t opcode) {
    std::string payload = std::exchange(m_control, {});
    if (opcode == WSFrameHead::PING) return {WSEvent::Kind::ping, std::move(payload)};
    if (opcode == WSFrameHead::PONG) return {WSEvent::Kind::pong, std::move(payload)};
    if (payload.empty()) return {WSEvent::Kind::close, {}, WSCloseCode::no_status};

    const auto byte = [&](size_t at) { return static_cast<unsigned char>(payload[at]); };
    const auto code = static_cast<WSCloseCode>(byte(0) << 8 | byte(1));
    if (payload.size() < 2 || !IsSendable(code)) return Violation("the close code is not valid");
    payload.erase(0, 2);
    if (!IsUtf8(payload)) {
        return Violation("the close reason is not UTF-8", WSCloseCode::invalid_text);
    }
    return {WSEvent::Kind::close, std::move(payload), code};
}

WSEvent WSFrameReader::finishMessage() {
    m_ahead.trim();
    const bool text =
        std::exchange(m_messageOpcode, WSFrameHead::CONTINUE) == WSFrameHead::TEXT_FRAME;
    if (text && !IsUtf8(m_message)) {
        return Violation("the text is not UTF-8", WSCloseCode::invalid_text);
    }
    return {text ? WSEvent::Kind::text : WSEvent::Kind::binary, std::exchange(m_message, {})};
}

WSFrameWriter::WSFrameWriter(Transport& transport, WSRole role, const PaceLimits& pace)
    : m_role(role),
      m_context(MakeWslayContext(
          {[](const uint8_t* data, size_t size, int, void* self) {
               const bool taken = static_cast<WSFrameWriter*>(self)->m_writer.write(
                   {reinterpret_cast<const char*>(data), size});
               return taken ? static_cast<ssize_t>(size) : -1;
           },
           nullptr,
           [](uint8_t* mask, size_t size, void* self) {
               return static_cast<WSFrameWriter*>(self)->nextMask(mask, size) ? 0 : -1;
           }},
          this)) {
    m_writer.reset(transport, Pace(pace));
}

int WSFrameWriter::send(int opcode, std::string_view payload, bool fin) {
    if (m_writer.error() != 0) return m_writer.error();
    wslay_frame_iocb frame{};
    frame.fin = fin;
    frame.opcode = static_cast<uint8_t>(opcode);
    frame.mask = m_role == WSRole::client;
    frame.payload_length = frame.data_length = payload.size();
    frame.data = reinterpret_cast<const uint8_t*>(payload.data());
    const ssize_t sent = wslay_frame_send(m_context.get(), &frame);
    if (!m_writer.flush()) return m_writer.error();
    constexpr size_t kKeptWhileIdle = 4096;
    m_writer.buffer().trim(kKeptWhileIdle);
    return sent == static_cast<ssize_t>(payload.size()) ? 0 : EIO;
}

bool WSFrameWriter::nextMask(uint8_t* mask, size_t size) {
    if (m_entropy.size() < size) {
        constexpr size_t kBatch = 256;  // The most that getentropy gives.
        if (getentropy(m_entropy.prepare(kBatch).data(), kBatch) != 0) return false;
        m_entropy.commit(kBatch);
    }
    m_entropy.take(mask, size);
    return true;
}

}  // namespace sylar::http::detail
