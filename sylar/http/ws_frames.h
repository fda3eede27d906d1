// Internal. WebSocket frames, and the rules that join them into messages. The two directions share
// nothing, so one fiber may read while another writes.
//
// wslay reads and writes each frame's head, in a context that lasts for that head. It never sees a
// payload, which it would copy 4 KiB at a time and mask a byte at a time.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "sylar/http/buffer.h"
#include "sylar/http/writer.h"
#include "sylar/http/ws_message.h"

namespace sylar::http::detail {

enum class WSRole : bool { server, client };

inline constexpr size_t kLargestControlPayload = 125;

using WSMask = std::array<char, 4>;

struct WSEvent {
    enum class Kind : uint8_t {
        text,
        binary,
        ping,
        pong,
        close,        ///< With the peer's code, and its reason as the data.
        violation,    ///< With the code and reason to send.
        interrupted,  ///< By the deadline or a cancellation. Reading may go on.
        lost,
    };

    Kind kind;
    std::string data{};
    WSCloseCode code = WSCloseCode::abnormal;
    /// The errno, when interrupted or lost.
    int error = 0;
};

class WSFrameReader {
public:
    /// `received` are the first bytes of the stream.
    WSFrameReader(Transport& transport, WSRole role, uint64_t maxMessageSize,
                  std::string_view received);

    /// Reads up to the end of the next message or control frame.
    WSEvent next(Deadline deadline);

    uint64_t bytesReceived() const noexcept { return m_bytesReceived; }

private:
    struct Frame {
        uint8_t opcode;
        bool fin;
        uint64_t left;  // Of its payload.
        WSMask mask;    // Its first byte is for the next byte of the payload.
    };

    // These three give an event if reading has to stop there.
    std::optional<WSEvent> receive(Deadline deadline);
    std::optional<WSEvent> takeHead();
    std::optional<WSEvent> takePayload();

    std::optional<WSEvent> admit(const Frame& frame);
    WSEvent finishControl(uint8_t opcode);
    WSEvent finishMessage();

    Transport& m_transport;
    const WSRole m_role;
    const uint64_t m_maxMessageSize;
    ByteQueue m_input;
    uint64_t m_bytesReceived = 0;
    std::optional<Frame> m_frame;                     // Unset between frames.
    uint8_t m_messageOpcode = WSFrameHead::CONTINUE;  // CONTINUE between messages.
    std::string m_message;
    std::string m_control;
};

class WSFrameWriter {
public:
    WSFrameWriter(Transport& transport, WSRole role, const PaceLimits& pace);

    /// Sends one whole frame. Returns 0, or the errno of a failure, which sticks.
    int send(int opcode, std::string_view payload, bool fin);

private:
    bool writeHead(int opcode, size_t size, bool fin);
    bool drawMask();
    void writeMasked(std::string_view payload);

    const WSRole m_role;
    Writer m_writer;
    ByteQueue m_entropy;
    WSMask m_mask{};
};

}  // namespace sylar::http::detail
