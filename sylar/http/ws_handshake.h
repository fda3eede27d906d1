// Internal. The keys of the WebSocket opening handshake (RFC 6455, section 4).
#pragma once

#include <string>
#include <string_view>

namespace sylar::http::detail {

std::string NewWebSocketKey();

/// Whether `key` is sixteen bytes in base64.
bool IsWebSocketKey(std::string_view key) noexcept;

/// The Sec-WebSocket-Accept that answers `key`.
std::string WebSocketAccept(std::string_view key);

}  // namespace sylar::http::detail
