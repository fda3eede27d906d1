#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace sylar::http {

struct WSFrameHead {
    enum OPCODE : uint8_t {
        CONTINUE = 0,
        TEXT_FRAME = 1,
        BIN_FRAME = 2,
        CLOSE = 8,
        PING = 9,
        PONG = 10,
    };
};

/// Why a WebSocket ended (RFC 6455, 7.4). An application may cast its own, from 3000 to 4999.
enum class WSCloseCode : uint16_t {
    normal = 1000,
    going_away = 1001,
    protocol_error = 1002,
    unsupported_data = 1003,
    /// The peer's Close had no code. Never sent.
    no_status = 1005,
    /// The connection ended without a Close. Never sent.
    abnormal = 1006,
    invalid_text = 1007,
    policy_violation = 1008,
    too_big = 1009,
    internal_error = 1011,
    service_restart = 1012,
    try_again_later = 1013,
};

/// Whether a Close frame may carry this code.
constexpr bool IsSendable(WSCloseCode code) noexcept {
    const auto number = static_cast<int>(code);
    return (number >= 1000 && number <= 1003) || (number >= 1007 && number <= 1014) ||
           (number >= 3000 && number <= 4999);
}

/// A whole message, with its fragments joined. It is plain data, for one thread at a time.
class WSFrameMessage {
public:
    using ptr = std::shared_ptr<WSFrameMessage>;

    explicit WSFrameMessage(int opcode = WSFrameHead::TEXT_FRAME, std::string data = {})
        : m_opcode(opcode), m_data(std::move(data)) {}

    int getOpcode() const noexcept { return m_opcode; }
    void setOpcode(int opcode) noexcept { m_opcode = opcode; }

    const std::string& getData() const noexcept { return m_data; }
    std::string& getData() noexcept { return m_data; }
    void setData(std::string data) noexcept { m_data = std::move(data); }

private:
    int m_opcode;
    std::string m_data;
};

}  // namespace sylar::http
