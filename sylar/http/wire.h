// Internal. Writes the heads of messages. Content-Length, Transfer-Encoding and Connection are
// always derived here and never copied from a message's fields, so a head cannot disagree with the
// bytes that follow it.
#pragma once

#include <cstdint>
#include <ctime>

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
class ReplyDefaults {
public:
    /// Brings the lines up to date, which is work only once a second. An empty name is left out.
    void refresh(std::string_view server) {
        const std::time_t now = std::time(nullptr);
        if (SYLAR_UNLIKELY(now != m_time || server != m_server)) format(server, now);
    }

    /// The lines for a reply that has these fields of its own, or not.
    std::string_view linesFor(bool hasServer, bool hasDate) const noexcept {
        const char* const date = m_lines.data() + m_dateOffset;
        return {hasServer ? date : m_lines.data(),
                hasDate ? date : m_lines.data() + m_lines.size()};
    }

private:
    [[gnu::cold, gnu::noinline]] void format(std::string_view server, std::time_t now);

    std::time_t m_time = -1;
    std::string m_server;
    std::string m_lines;  // Server, and then Date.
    size_t m_dateOffset = 0;
};

/// `host` is used if the request has no Host field.
void WriteHead(ByteQueue& out, const HttpRequest& request, Framing framing, std::string_view host);
void WriteHead(ByteQueue& out, const HttpResponse& response, Framing framing,
               const ReplyDefaults* defaults);

}  // namespace sylar::http::detail
