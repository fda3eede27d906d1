#include "sylar/http/wire.h"

#include "sylar/http/date.h"

namespace sylar::http::detail {
namespace {

/// What `WriteFields` saw among a message's own fields.
struct FieldsSeen {
    bool date = false;
    bool host = false;
    bool server = false;
    bool contentType = false;
    bool upgrade = false;
};

FieldsSeen WriteFields(ByteQueue& out, const HttpHeaders& headers) {
    FieldsSeen seen;
    for (const auto [name, value] : headers) {
        if (EqualsIgnoreCase(name, "Content-Length") || EqualsIgnoreCase(name, "Connection") ||
            EqualsIgnoreCase(name, "Transfer-Encoding")) {
            continue;
        }
        seen.date |= EqualsIgnoreCase(name, "Date");
        seen.host |= EqualsIgnoreCase(name, "Host");
        seen.server |= EqualsIgnoreCase(name, "Server");
        seen.contentType |= EqualsIgnoreCase(name, "Content-Type");
        seen.upgrade |= EqualsIgnoreCase(name, "Upgrade");
        out.append(name, ": ", value, "\r\n");
    }
    return seen;
}

void FinishHead(ByteQueue& out, const HttpMessage& message, Framing framing, bool upgrade) {
    if (SYLAR_LIKELY(framing.kind == Framing::Kind::length)) {
        out.append("Content-Length: ");
        out.appendNumber(framing.length);
        out.append("\r\n");
    } else if (framing.kind == Framing::Kind::chunked) {
        out.append("Transfer-Encoding: chunked\r\n");
    }
    if (SYLAR_UNLIKELY(upgrade)) out.append("Connection: Upgrade\r\n");
    if (SYLAR_UNLIKELY(AsksToClose(message))) {
        out.append("Connection: close\r\n");
    } else if (SYLAR_UNLIKELY(message.getVersion() == 0x10)) {
        out.append("Connection: keep-alive\r\n");
    }
    out.append("\r\n");
}

std::string_view VersionName(const HttpMessage& message) {
    return message.getVersion() == 0x10 ? "HTTP/1.0" : "HTTP/1.1";
}

}  // namespace

void ReplyDefaults::format(std::string_view server, std::time_t now) {
    m_server = server;
    m_lines = server.empty() ? "" : "Server: " + m_server + "\r\n";
    m_dateOffset = m_lines.size();
    m_lines += "Date: " + FormatHttpDate(now) + "\r\n";
    m_time = now;
}

Framing FramingOf(const HttpRequest& request) noexcept {
    const HttpMethod method = request.getMethod();
    const bool expectsBody =
        method == HttpMethod::POST || method == HttpMethod::PUT || method == HttpMethod::PATCH;
    if (request.getBody().empty() && !expectsBody) return {};
    return {Framing::Kind::length, request.getBody().size()};
}

Framing FramingOf(const HttpResponse& response) noexcept {
    if (!AllowsBody(response.getStatus())) return {};
    const FileBody* file = response.getFileBody();
    return {Framing::Kind::length, file ? file->size : response.getBody().size()};
}

Framing StreamFramingOf(const HttpMessage& message) noexcept {
    const auto length = ParseAs<uint64_t>(message.getHeaders().find("Content-Length").value_or(""));
    if (length) return {Framing::Kind::length, *length};
    return {message.getVersion() == 0x10 ? Framing::Kind::until_close : Framing::Kind::chunked};
}

void WriteHead(ByteQueue& out, const HttpRequest& request, Framing framing, std::string_view host) {
    out.append(HttpMethodToString(request.getMethod()), " ", request.getTarget(), " ",
               VersionName(request), "\r\n");
    const FieldsSeen seen = WriteFields(out, request.getHeaders());
    if (!seen.host && !host.empty()) out.append("Host: ", host, "\r\n");
    FinishHead(out, request, framing, seen.upgrade);
}

void WriteHead(ByteQueue& out, const HttpResponse& response, Framing framing,
               const ReplyDefaults* defaults) {
    const HttpStatus status = response.getStatus();
    if (SYLAR_LIKELY(status == HttpStatus::OK && response.getReason().empty())) {
        out.append(VersionName(response), " 200 OK\r\n");
    } else {
        out.append(VersionName(response), " ");
        out.appendNumber(ToCode(status));
        const std::string& reason = response.getReason();
        out.append(" ", reason.empty() ? HttpStatusToString(status) : reason.c_str(), "\r\n");
    }
    const FieldsSeen seen = WriteFields(out, response.getHeaders());
    if (defaults) {
        out.append(defaults->linesFor(seen.server, seen.date));
        // Without a type a browser would guess one, and might run echoed text as a page.
        const bool hasBody = framing.kind > Framing::Kind::length || framing.length > 0;
        if (!seen.contentType && hasBody) out.append("Content-Type: ", kPlainText, "\r\n");
    }
    FinishHead(out, response, framing, seen.upgrade);
}

}  // namespace sylar::http::detail
