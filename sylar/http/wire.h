// Internal. Writes the heads of messages. Content-Length, Transfer-Encoding and Connection are
// always derived here and never copied from a message's fields, so a head cannot disagree with the
// bytes that follow it.
#pragma once

#include <cstdint>

#include "sylar/http/buffer.h"
#include "sylar/http/request.h"
#include "sylar/http/response.h"

namespace sylar::http::detail {

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

/// How the receiver finds the end of a body.
struct Framing {
    enum class Kind : uint8_t { none, length, chunked, until_close };

    Kind kind = Kind::none;
    uint64_t length = 0;
};

/// The framing of a message whose body is complete.
Framing FramingOf(const HttpRequest& request) noexcept;
Framing FramingOf(const HttpResponse& response) noexcept;

/// The framing of a body that will be streamed: its Content-Length field, or else chunks, or for
/// HTTP/1.0 the end of the connection.
Framing StreamFramingOf(const HttpMessage& message) noexcept;

/// Whether the message says, by `setClose` or by a field, that the connection ends.
inline bool AsksToClose(const HttpMessage& message) noexcept {
    return message.isClose() || message.getHeaders().hasToken("Connection", "close");
}

/// What a server adds to a reply that lacks it, along with a Content-Type for a body.
struct ReplyDefaults {
    std::string_view server;
    std::string_view date;
};

/// `host` is used if the request has no Host field.
void WriteHead(Buffer& out, const HttpRequest& request, Framing framing, std::string_view host);
void WriteHead(Buffer& out, const HttpResponse& response, Framing framing,
               const ReplyDefaults* defaults);

}  // namespace sylar::http::detail
