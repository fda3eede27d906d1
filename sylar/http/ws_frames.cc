#include "sylar/http/ws_frames.h"

#include <sys/random.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <new>

#include "sylar/http/utf8.h"

namespace sylar::http::detail {
namespace {

constexpr size_t kKeptBetweenMessages = 4096;

using WslayContext = std::unique_ptr<wslay_frame_context, void (*)(wslay_frame_context*)>;

WslayContext MakeWslayContext(const wslay_frame_callbacks& callbacks, void* owner) {
    wslay_frame_context_ptr context = nullptr;
    if (wslay_frame_context_init(&context, &callbacks, owner) != 0) throw std::bad_alloc();
    return {context, wslay_frame_context_free};
}

/// Returns the size of the head that starts `input`, or wslay's error. It reports a head only with
/// the first byte of its payload, so it is given one byte at a time, up to there.
ssize_t ParseFrameHead(std::string_view input, wslay_frame_iocb& head) {
    const auto giveByte = [](uint8_t* out, size_t, int, void* text) -> ssize_t {
        auto& unread = *static_cast<std::string_view*>(text);
        if (unread.empty()) return -1;
        *out = unread.front();
        unread.remove_prefix(1);
        return 1;
    };
    std::string_view rest = input;
    const WslayContext context = MakeWslayContext({nullptr, giveByte, nullptr}, &rest);
    ssize_t result = WSLAY_ERR_WANT_READ;
    while (result == WSLAY_ERR_WANT_READ && !rest.empty()) {
        result = wslay_frame_recv(context.get(), &head);
    }
    return result < 0 ? result : std::ssize(input) - std::ssize(rest) - result;
}

/// Masks or unmasks `bytes`, and turns `mask` to suit those that follow.
void ApplyMask(std::span<char> bytes, WSMask& mask) {
    // Compilers make one vector instruction of a loop with this fixed length.
    std::array<char, 16> wide;
    for (size_t i = 0; i < wide.size(); ++i) wide[i] = mask[i % mask.size()];
    for (; bytes.size() >= wide.size(); bytes = bytes.subspan(wide.size())) {
        for (size_t i = 0; i < wide.size(); ++i) bytes[i] ^= wide[i];
    }
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] ^= wide[i];
    std::copy_n(&wide[bytes.size() % mask.size()], mask.size(), mask.begin());
}

WSEvent Violation(const char* reason, WSCloseCode code = WSCloseCode::protocol_error) {
    return {WSEvent::Kind::violation, reason, code};
}

}  // namespace

WSFrameReader::WSFrameReader(Transport& transport, WSRole role, uint64_t maxMessageSize,
                             std::string_view received)
    : m_transport(transport), m_role(role), m_maxMessageSize(maxMessageSize) {
    m_input.append(received);
}

WSEvent WSFrameReader::next(Deadline deadline) {
    for (;;) {
        const size_t held = m_input.size();
        std::optional<WSEvent> event;
        if (!m_frame) event = takeHead();
        if (m_frame) event = takePayload();
        if (!event && m_input.size() == held) event = receive(deadline);
        if (event) return std::move(*event);
    }
}

std::optional<WSEvent> WSFrameReader::receive(Deadline deadline) {
    const uint64_t expected = m_frame ? m_frame->left : 0;
    // What is held is at most a head, which should not make the buffer grow.
    const std::span<char> room = m_input.prepare(
        m_input.empty() ? std::clamp<uint64_t>(expected, kKeptBetweenMessages, kKeptCapacity) : 1);
    const ssize_t count = TransferBy(deadline, [&](Deadline limit) {
        return m_transport.receive(room.data(), room.size(), limit);
    });
    if (count > 0) {
        m_input.commit(count);
        m_bytesReceived += count;
        return std::nullopt;
    }
    const int error = count == 0 ? ECONNRESET : errno;
    const bool resumable = error == ETIMEDOUT || error == ECANCELED;
    return WSEvent{.kind = resumable ? WSEvent::Kind::interrupted : WSEvent::Kind::lost,
                   .error = error};
}

// Sets m_frame, once the whole of a valid head has come.
std::optional<WSEvent> WSFrameReader::takeHead() {
    if (m_input.empty()) return std::nullopt;
    wslay_frame_iocb head{};
    const ssize_t size = ParseFrameHead(m_input.view(), head);
    if (size == WSLAY_ERR_WANT_READ) return std::nullopt;
    if (size < 0) return Violation("a frame is malformed");
    if (head.rsv != 0) return Violation("a reserved bit is set");
    if ((head.mask != 0) != (m_role == WSRole::server)) {
        return Violation("clients must mask frames, and servers must not");
    }
    Frame frame{head.opcode, head.fin != 0, head.payload_length, {}};
    if (std::optional<WSEvent> violation = admit(frame)) return violation;
    const size_t maskSize = head.mask ? frame.mask.size() : 0;  // The mask ends the head.
    m_input.consume(size - maskSize);
    m_input.take(frame.mask.data(), maskSize);
    m_frame = frame;
    return std::nullopt;
}

std::optional<WSEvent> WSFrameReader::admit(const Frame& frame) {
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
    if (frame.left > m_maxMessageSize - m_message.size()) {
        return Violation("the message is over the size limit", WSCloseCode::too_big);
    }
    // A declared length is only a claim, so a large one is not taken on trust.
    constexpr uint64_t kTrustedPayload = 1024 * 1024;
    if (m_message.empty()) m_message.reserve(std::min(frame.left, kTrustedPayload));
    return std::nullopt;
}

std::optional<WSEvent> WSFrameReader::takePayload() {
    const bool control = wslay_is_ctrl_frame(m_frame->opcode);
    std::string& payload = control ? m_control : m_message;
    const size_t count = std::min<uint64_t>(m_frame->left, m_input.size());
    payload += m_input.view().substr(0, count);
    m_input.consume(count);
    if (m_role == WSRole::server) ApplyMask(std::span(payload).last(count), m_frame->mask);
    m_frame->left -= count;
    if (m_frame->left > 0) return std::nullopt;

    const Frame frame = *std::exchange(m_frame, std::nullopt);
    if (!frame.fin) return std::nullopt;
    m_input.trim(kKeptBetweenMessages);
    return control ? finishControl(frame.opcode) : finishMessage();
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
    const bool text =
        std::exchange(m_messageOpcode, WSFrameHead::CONTINUE) == WSFrameHead::TEXT_FRAME;
    if (text && !IsUtf8(m_message)) {
        return Violation("the text is not UTF-8", WSCloseCode::invalid_text);
    }
    return {text ? WSEvent::Kind::text : WSEvent::Kind::binary, std::exchange(m_message, {})};
}

WSFrameWriter::WSFrameWriter(Transport& transport, WSRole role, const PaceLimits& pace)
    : m_role(role) {
    m_writer.reset(transport, Pace(pace));
}

int WSFrameWriter::send(int opcode, std::string_view payload, bool fin) {
    if (m_writer.error() != 0) return m_writer.error();
    if (!writeHead(opcode, payload.size(), fin)) return EIO;
    if (m_role == WSRole::client) {
        writeMasked(payload);
    } else {
        m_writer.write(payload);
    }
    m_writer.flush();
    m_writer.buffer().trim(kKeptBetweenMessages);
    return m_writer.error();
}

bool WSFrameWriter::writeHead(int opcode, size_t size, bool fin) {
    const auto take = [](const uint8_t* data, size_t count, int, void* self) {
        static_cast<WSFrameWriter*>(self)->m_writer.buffer().append(
            std::string_view(reinterpret_cast<const char*>(data), count));
        return static_cast<ssize_t>(count);
    };
    const auto giveMask = [](uint8_t* out, size_t, void* self) {
        std::ranges::copy(static_cast<WSFrameWriter*>(self)->m_mask, out);
        return 0;
    };
    wslay_frame_iocb head{};
    head.fin = fin;
    head.opcode = static_cast<uint8_t>(opcode);
    head.mask = m_role == WSRole::client;
    head.payload_length = size;
    return (!head.mask || drawMask()) &&
           wslay_frame_send(MakeWslayContext({take, nullptr, giveMask}, this).get(), &head) == 0;
}

bool WSFrameWriter::drawMask() {
    if (m_entropy.empty()) {
        constexpr size_t kBatch = 256;  // The most that getentropy gives.
        if (getentropy(m_entropy.prepare(kBatch).data(), kBatch) != 0) return false;
        m_entropy.commit(kBatch);
    }
    m_entropy.take(m_mask.data(), m_mask.size());
    return true;
}

// In pieces that stay in the cache from their copy to their send.
void WSFrameWriter::writeMasked(std::string_view payload) {
    ByteQueue& output = m_writer.buffer();
    do {
        const size_t count = std::min(payload.size(), kKeptCapacity);
        const std::span<char> piece = output.prepare(count).first(count);
        payload.remove_prefix(payload.copy(piece.data(), count));
        ApplyMask(piece, m_mask);
        output.commit(count);
    } while (m_writer.flush() && !payload.empty());
}

}  // namespace sylar::http::detail
