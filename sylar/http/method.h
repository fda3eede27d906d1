// Request methods. Any thread may call these, and none parks.
#pragma once

#include <cstdint>
#include <string_view>

namespace sylar::http {

enum class HttpMethod : uint8_t {
    DELETE,
    GET,
    HEAD,
    POST,
    PUT,
    CONNECT,
    OPTIONS,
    TRACE,
    COPY,
    LOCK,
    MKCOL,
    MOVE,
    PROPFIND,
    PROPPATCH,
    SEARCH,
    UNLOCK,
    BIND,
    REBIND,
    UNBIND,
    ACL,
    REPORT,
    MKACTIVITY,
    CHECKOUT,
    MERGE,
    MSEARCH,
    NOTIFY,
    SUBSCRIBE,
    UNSUBSCRIBE,
    PATCH,
    PURGE,
    MKCALENDAR,
    LINK,
    UNLINK,
    SOURCE,
    INVALID_METHOD
};

/// The method with exactly this name, or `INVALID_METHOD`.
HttpMethod StringToHttpMethod(std::string_view name) noexcept;

const char* HttpMethodToString(HttpMethod method) noexcept;

/// Whether sending the request twice has the effect of sending it once (RFC 9110, 9.2.2).
constexpr bool IsIdempotent(HttpMethod method) noexcept {
    return method == HttpMethod::GET || method == HttpMethod::HEAD || method == HttpMethod::PUT ||
           method == HttpMethod::DELETE || method == HttpMethod::OPTIONS ||
           method == HttpMethod::TRACE;
}

}  // namespace sylar::http
