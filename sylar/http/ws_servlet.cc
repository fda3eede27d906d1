#include "sylar/http/ws_servlet.h"

#include <cerrno>

#include "sylar/base/exception_text.h"
#include "sylar/http/socket_transport.h"
#include "sylar/http/ws_frames.h"
#include "sylar/http/ws_handshake.h"
#include "sylar/log/logger.h"

namespace sylar::http {
namespace {

template <class Callback>
void CallLoggingErrors(const HttpRequest& request, const Callback& callback) {
    try {
        callback();
    } catch (...) {
        SYLAR_LOG_ERROR(SystemLogger()) << "WebSocket " << detail::Quoted(request.getPath())
                                        << " failed: " << sylar::detail::DescribeException();
    }
}

}  // namespace

int32_t WSServlet::handle(HttpRequest::ptr request, HttpResponse::ptr response,
                          HttpSession::ptr session) {
    const HttpHeaders& headers = request->getHeaders();
    const std::string_view key = headers.find("Sec-WebSocket-Key").value_or("");
    if (request->getMethod() != HttpMethod::GET) {
        response->setError(HttpStatus::METHOD_NOT_ALLOWED);
        response->setHeader("Allow", "GET");
    } else if (!headers.hasToken("Upgrade", "websocket") ||
               !headers.hasToken("Connection", "Upgrade") || request->getVersion() < 0x11 ||
               headers.find("Sec-WebSocket-Version") != "13") {
        response->setError(HttpStatus::UPGRADE_REQUIRED, "this is a WebSocket, of version 13");
        response->setHeader("Upgrade", "websocket");
        response->setHeader("Sec-WebSocket-Version", "13");
    } else if (!detail::IsWebSocketKey(key)) {
        response->setError(HttpStatus::BAD_REQUEST, "Sec-WebSocket-Key is missing or malformed");
    } else if (!allowsOrigin(*request)) {
        response->setError(HttpStatus::FORBIDDEN, "pages of this origin may not connect");
    } else {
        const auto chosen = std::find_if(
            m_options.protocols.begin(), m_options.protocols.end(), [&](const std::string& name) {
                return headers.hasToken("Sec-WebSocket-Protocol", name);
            });
        const std::string protocol = chosen == m_options.protocols.end() ? "" : *chosen;
        if (!protocol.empty()) response->setHeader("Sec-WebSocket-Protocol", protocol);
        response->setHeader("Upgrade", "websocket");
        response->setHeader("Sec-WebSocket-Accept", detail::WebSocketAccept(key));
        // A copy, so that the connection does not hold on to the memory of an HTTP exchange.
        session->upgrade([self = shared_from_this(), kept = std::make_shared<HttpRequest>(*request),
                          protocol](const UpgradedConnection& connection) {
            self->run(kept, protocol, connection);
        });
    }
    return 0;
}

// A browser lets any page open a WebSocket to any site, with that site's cookies.
bool WSServlet::allowsOrigin(const HttpRequest& request) const {
    const std::optional<std::string_view> origin = request.getHeaders().find("Origin");
    if (!origin) return true;
    for (const std::string& allowed : m_options.allowedOrigins) {
        if (allowed == "*" || EqualsIgnoreCase(allowed, *origin)) return true;
    }
    // The scheme is not compared: a proxy may have taken the TLS off.
    const size_t scheme = origin->find("://");
    return scheme != std::string_view::npos &&
           EqualsIgnoreCase(origin->substr(scheme + 3), request.getHeader("Host"));
}

void WSServlet::run(const HttpRequest::ptr& request, const std::string& protocol,
                    const UpgradedConnection& connection) {
    const auto session = std::make_shared<WSSession>(
        std::make_unique<detail::SocketTransport>(connection.socket), detail::WSRole::server,
        connection.received, m_options.limits.value_or(ConfiguredWSLimits()), protocol);
    connection.onDrain([session] { session->close(WSCloseCode::going_away); });

    WSCloseCode code = WSCloseCode::internal_error;
    CallLoggingErrors(*request, [&] { code = converse(request, session); });
    session->close(code);
    CallLoggingErrors(*request, [&] { onClose(request, session); });
}

WSCloseCode WSServlet::converse(const HttpRequest::ptr& request, const WSSession::ptr& session) {
    if (onConnect(request, session) != 0) return WSCloseCode::policy_violation;
    const Clock::duration patience =
        StandingTimeout(std::chrono::milliseconds(session->getSocket()->getRecvTimeout())) / 2;
    for (bool pinged = false;;) {
        const uint64_t heard = session->getBytesReceived();
        if (WSFrameMessage::ptr message = session->recvMessage(patience)) {
            if (handle(request, std::move(message), session) != 0) return WSCloseCode::normal;
            pinged = false;
            continue;
        }
        if (errno != ETIMEDOUT) return WSCloseCode::going_away;
        const bool silent = session->getBytesReceived() == heard;
        if (silent && (pinged || session->ping() < 0)) return WSCloseCode::going_away;
        pinged = silent;
    }
}

}  // namespace sylar::http
