// Internal. WebSocket frames, by wslay, and the rules that join them into messages. The two
// directions share nothing, so one fiber may read while another writes.
#pragma once

#include <memory>
#include <string>

#include "sylar/http/buffer.h"
#include "sylar/http/writer.h"
#include "sylar/http/ws_message.h"

struct wslay_frame_context;
struct wslay_frame_iocb;

namespace sylar::http::detail {

enum class WSRole : bool { server, client };

inline constexpr size_t kLargestControlPayload = 125;

bool IsUtf8(std::string_view text) noexcept;

using WslayContext = std::unique_ptr<wslay_frame_context, void (*)(wslay_frame_context*)>;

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
    WSFrameReader(const WSFrameReader&) = delete;
    WSFrameReader& operator=(const WSFrameReader&) = delete;

    /// Reads up to the end of the next message or control frame.
    WSEvent next(Deadline deadline);

    uint64_t bytesReceived() const noexcept { return m_bytesReceived; }

private:
    ssize_t supply(char* data, size_t size);
    ssize_t receive(char* data, size_t size);
    std::optional<WSEvent> startFrame(const wslay_frame_iocb& frame);
    WSEvent finishControl(uint8_t opcode);
    WSEvent finishMessage();

    Transport& m_transport;
    const WSRole m_role;
    const uint64_t m_maxMessageSize;
    WslayContext m_context;
    ByteQueue m_ahead;  // Received, and not yet given to wslay.
    Deadline m_deadline = Deadline::Never();
    int m_error = 0;
    uint64_t m_bytesReceived = 0;
    uint64_t m_frameLeft = 0;                         // 0 between frames.
    uint8_t m_messageOpcode = WSFrameHead::CONTINUE;  // CONTINUE between messages.
    std::string m_message;
    std::string m_control;
};

class WSFrameWriter {
public:
    WSFrameWriter(Transport& transport, WSRole role, const PaceLimits& pace);
    WSFrameWriter(const WSFrameWriter&) = delete;
    WSFrameWriter& operator=(const WSFrameWriter&) = delete;

    /// Sends one whole frame. Returns 0, or the errno of a failure, which sticks.
    int send(int opcode, std::string_view payload, bool fin);

private:
    bool nextMask(uint8_t* mask, size_t size);

    const WSRole m_role;
    Writer m_writer;
    WslayContext m_context;
    ByteQueue m_entropy;
};

}  // namespace sylar::http::detail
