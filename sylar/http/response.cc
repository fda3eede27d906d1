#include "sylar/http/response.h"

#include <ostream>
#include <stdexcept>

#include "sylar/http/date.h"
#include "sylar/http/form.h"
#include "sylar/http/wire.h"

namespace sylar::http {
namespace {

void AppendCookieAttribute(std::string& cookie, const char* name, std::string_view value) {
    if (value.empty()) return;
    if (value.find(';') != std::string_view::npos) {
        throw std::invalid_argument(std::string("a cookie's ") + name + " cannot hold \";\"");
    }
    cookie.append("; ").append(name).append("=").append(value);
}

}  // namespace

void HttpResponse::setReason(std::string_view reason) {
    if (!detail::IsFieldText(reason)) {
        throw std::invalid_argument("a reason phrase cannot hold a control character");
    }
    m_reason = reason;
}

void HttpResponse::setError(HttpStatus status, std::string_view explanation) {
    std::string text = std::to_string(ToCode(status)) + ' ' + HttpStatusToString(status);
    if (!explanation.empty()) text.append(": ").append(explanation);
    m_status = status;
    setHeader("Content-Type", detail::kPlainText);
    setBody(text + '\n');
}

void HttpResponse::setRedirect(std::string_view location, HttpStatus status) {
    setHeader("Location", location);
    m_status = status;
}

void HttpResponse::setCookie(std::string_view name, std::string_view value,
                             const CookieOptions& options) {
    constexpr std::string_view kSameSite[] = {"", "Strict", "Lax", "None"};
    std::string cookie = detail::EncodeCookie(name, value);
    if (options.maxAge) {
        AppendCookieAttribute(cookie, "Max-Age", std::to_string(options.maxAge->count()));
    }
    if (options.expires) AppendCookieAttribute(cookie, "Expires", FormatHttpDate(options.expires));
    AppendCookieAttribute(cookie, "Path", options.path);
    AppendCookieAttribute(cookie, "Domain", options.domain);
    AppendCookieAttribute(cookie, "SameSite", kSameSite[static_cast<size_t>(options.sameSite)]);
    if (options.secure) cookie += "; Secure";
    if (options.httpOnly) cookie += "; HttpOnly";
    addHeader("Set-Cookie", cookie);
}

void HttpResponse::setCookie(std::string_view name, std::string_view value, std::time_t expires,
                             std::string_view path, std::string_view domain, bool secure) {
    setCookie(name, value,
              CookieOptions{.expires = expires,
                            .path = path,
                            .domain = domain,
                            .secure = secure,
                            .httpOnly = false,
                            .sameSite = SameSite::unset});
}

std::string HttpResponse::toString() const {
    detail::ByteQueue head;
    detail::WriteHead(head, *this, detail::FramingOf(*this), nullptr);
    return std::string(head.view()) + getBody();
}

std::ostream& HttpResponse::dump(std::ostream& out) const { return out << toString(); }

}  // namespace sylar::http
