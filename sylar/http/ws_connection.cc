#include "sylar/http/ws_connection.h"

#include "sylar/http/client_request.h"
#include "sylar/http/socket_transport.h"
#include "sylar/http/ws_frames.h"
#include "sylar/http/ws_handshake.h"

namespace sylar::http {
namespace {

Uri::ptr HttpUriOf(const Uri::ptr& uri) {
    if (!uri || (uri->getScheme() != "ws" && uri->getScheme() != "wss")) return uri;
    auto plain = std::make_shared<Uri>(*uri);
    plain->setScheme(uri->getScheme() == "ws" ? "http" : "https");
    return plain;
}

/// What keeps `response` from opening the WebSocket, or "".
std::string CheckUpgradeReply(const HttpRequest& request, const HttpResponse& response) {
    const HttpHeaders& headers = response.getHeaders();
    if (response.getStatus() != HttpStatus::SWITCHING_PROTOCOLS) {
        return "the server answered " + std::to_string(ToCode(response.getStatus()));
    }
    if (!headers.hasToken("Upgrade", "websocket") || !headers.hasToken("Connection", "Upgrade")) {
        return "the server switched to something other than WebSocket";
    }
    if (headers.find("Sec-WebSocket-Accept") !=
        detail::WebSocketAccept(request.getHeader("Sec-WebSocket-Key"))) {
        return "the server's Sec-WebSocket-Accept is wrong";
    }
    if (headers.find("Sec-WebSocket-Extensions")) return "the server chose an extension";
    const auto protocol = headers.find("Sec-WebSocket-Protocol");
    if (protocol && !request.getHeaders().hasToken("Sec-WebSocket-Protocol", *protocol)) {
        return "the server chose a subprotocol that was not offered";
    }
    return {};
}

}  // namespace

std::pair<HttpResult::ptr, WSConnection::ptr> WSConnection::Create(const HttpConnection::Url& url,
                                                                   HttpTimeout timeout,
                                                                   const HeaderMap& headers,
                                                                   const HttpClientOptions& options,
                                                                   const WSLimits& limits) {
    const Uri::ptr uri = HttpUriOf(url.uri);
    if (HttpResult::ptr failure = detail::CheckUri(uri.get())) return {failure, nullptr};
    HttpRequest request(0x11, false);
    if (HttpResult::ptr failure = detail::AddHeaders(request, headers, *uri)) {
        return {failure, nullptr};
    }
    request.setPath(uri->getPath());
    request.setQuery(uri->getQuery());
    request.setHeader("Upgrade", "websocket");
    request.setHeader("Sec-WebSocket-Version", "13");
    request.setHeader("Sec-WebSocket-Key", detail::NewWebSocketKey());

    auto [result, connection] = HttpConnection::Create(uri, timeout, options);
    if (connection) result = connection->doRequest(request);
    if (!result->ok()) return {result, nullptr};
    if (std::string why = CheckUpgradeReply(request, *result->response); !why.empty()) {
        return {
            HttpResult::Make(HttpResult::Error::UPGRADE_REFUSED, std::move(why), result->response),
            nullptr};
    }
    return {result, std::make_shared<WSConnection>(
                        std::make_unique<detail::SocketTransport>(connection->getSocket()),
                        detail::WSRole::client, connection->surplus(), limits,
                        result->response->getHeader("Sec-WebSocket-Protocol"))};
}

}  // namespace sylar::http
