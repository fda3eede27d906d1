#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sylar/base/deadline.h"
#include "sylar/http/http_limits.h"
#include "sylar/http/ws_message.h"

namespace sylar {
class Socket;
}

namespace sylar::http {

namespace detail {
class Transport;
enum class WSRole : bool;
}  // namespace detail

/// Either end of an open WebSocket. Any fibers and threads may send, receive and close at the same
/// time: frames and messages stay whole.
class WSEndpoint {
public:
    /// For `WSServlet` and `WSConnection::Create`, after the handshake.
    WSEndpoint(std::unique_ptr<detail::Transport> transport, detail::WSRole role,
               std::string_view received, const WSLimits& limits, std::string protocol = {});
    virtual ~WSEndpoint();

    /// Sends a message, parking while the peer is behind. Returns a positive number, or -1 with
    /// errno: EILSEQ for a whole text that is not UTF-8, EINVAL for a misplaced opcode or a control
    /// payload over 125 bytes, EPIPE after a Close. A send that times out or is cancelled part-way
    /// ends the connection.
    ///
    /// With `fin` false it starts a fragmented message, which the same fiber's next sends (or
    /// anybody's CONTINUE) go on with. Other fibers' messages wait for its end.
    int32_t sendMessage(std::string_view data, int opcode = WSFrameHead::TEXT_FRAME,
                        bool fin = true);
    int32_t sendMessage(const WSFrameMessage::ptr& message, bool fin = true) {
        return sendMessage(message->getData(), message->getOpcode(), fin);
    }

    int32_t ping(std::string_view data = {}) { return sendMessage(data, WSFrameHead::PING); }
    int32_t pong(std::string_view data = {}) { return sendMessage(data, WSFrameHead::PONG); }

    /// Parks until a text or binary message is complete, answering pings and a Close meanwhile.
    /// Null means that the connection has ended, unless `isOpen` still holds: then errno is
    /// ETIMEDOUT or ECANCELED, and nothing has been lost.
    WSFrameMessage::ptr recvMessage(Deadline deadline = Deadline::Never());

    /// Sends Close, and parks for up to two seconds for the peer's, dropping messages that nobody
    /// else is receiving. `reason` is cut to what fits. Throws `std::invalid_argument` for a code
    /// that cannot be sent. Closing again does nothing.
    void close(WSCloseCode code = WSCloseCode::normal, std::string_view reason = {});

    /// False once the connection has ended. Then the next two say why: the peer's Close, or the
    /// fault that was found in its frames, or `abnormal`.
    bool isOpen() const noexcept;
    WSCloseCode getCloseCode() const;
    std::string getCloseReason() const;

    /// The subprotocol that was agreed on, if any.
    const std::string& getProtocol() const noexcept;

    /// For addresses, options and TLS details. Reading or writing it would break the protocol.
    std::shared_ptr<Socket> getSocket() const;
    std::string getRemoteAddressString() const;

    /// Grows whenever a `recvMessage` gets anything from the peer, a pong included.
    uint64_t getBytesReceived() const noexcept;

private:
    class State;

    const std::unique_ptr<State> m_state;
};

}  // namespace sylar::http
