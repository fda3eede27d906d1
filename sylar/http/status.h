// Status codes. Any thread may call these, and none parks.
#pragma once

#include <cstdint>

/// Calls X(code, name, reason phrase) for each registered status.
#define SYLAR_HTTP_STATUSES(X)                                                 \
    X(100, CONTINUE, "Continue")                                               \
    X(101, SWITCHING_PROTOCOLS, "Switching Protocols")                         \
    X(102, PROCESSING, "Processing")                                           \
    X(103, EARLY_HINTS, "Early Hints")                                         \
    X(200, OK, "OK")                                                           \
    X(201, CREATED, "Created")                                                 \
    X(202, ACCEPTED, "Accepted")                                               \
    X(203, NON_AUTHORITATIVE_INFORMATION, "Non-Authoritative Information")     \
    X(204, NO_CONTENT, "No Content")                                           \
    X(205, RESET_CONTENT, "Reset Content")                                     \
    X(206, PARTIAL_CONTENT, "Partial Content")                                 \
    X(207, MULTI_STATUS, "Multi-Status")                                       \
    X(208, ALREADY_REPORTED, "Already Reported")                               \
    X(226, IM_USED, "IM Used")                                                 \
    X(300, MULTIPLE_CHOICES, "Multiple Choices")                               \
    X(301, MOVED_PERMANENTLY, "Moved Permanently")                             \
    X(302, FOUND, "Found")                                                     \
    X(303, SEE_OTHER, "See Other")                                             \
    X(304, NOT_MODIFIED, "Not Modified")                                       \
    X(305, USE_PROXY, "Use Proxy")                                             \
    X(307, TEMPORARY_REDIRECT, "Temporary Redirect")                           \
    X(308, PERMANENT_REDIRECT, "Permanent Redirect")                           \
    X(400, BAD_REQUEST, "Bad Request")                                         \
    X(401, UNAUTHORIZED, "Unauthorized")                                       \
    X(402, PAYMENT_REQUIRED, "Payment Required")                               \
    X(403, FORBIDDEN, "Forbidden")                                             \
    X(404, NOT_FOUND, "Not Found")                                             \
    X(405, METHOD_NOT_ALLOWED, "Method Not Allowed")                           \
    X(406, NOT_ACCEPTABLE, "Not Acceptable")                                   \
    X(407, PROXY_AUTHENTICATION_REQUIRED, "Proxy Authentication Required")     \
    X(408, REQUEST_TIMEOUT, "Request Timeout")                                 \
    X(409, CONFLICT, "Conflict")                                               \
    X(410, GONE, "Gone")                                                       \
    X(411, LENGTH_REQUIRED, "Length Required")                                 \
    X(412, PRECONDITION_FAILED, "Precondition Failed")                         \
    X(413, PAYLOAD_TOO_LARGE, "Content Too Large")                             \
    X(414, URI_TOO_LONG, "URI Too Long")                                       \
    X(415, UNSUPPORTED_MEDIA_TYPE, "Unsupported Media Type")                   \
    X(416, RANGE_NOT_SATISFIABLE, "Range Not Satisfiable")                     \
    X(417, EXPECTATION_FAILED, "Expectation Failed")                           \
    X(421, MISDIRECTED_REQUEST, "Misdirected Request")                         \
    X(422, UNPROCESSABLE_ENTITY, "Unprocessable Content")                      \
    X(423, LOCKED, "Locked")                                                   \
    X(424, FAILED_DEPENDENCY, "Failed Dependency")                             \
    X(425, TOO_EARLY, "Too Early")                                             \
    X(426, UPGRADE_REQUIRED, "Upgrade Required")                               \
    X(428, PRECONDITION_REQUIRED, "Precondition Required")                     \
    X(429, TOO_MANY_REQUESTS, "Too Many Requests")                             \
    X(431, REQUEST_HEADER_FIELDS_TOO_LARGE, "Request Header Fields Too Large") \
    X(451, UNAVAILABLE_FOR_LEGAL_REASONS, "Unavailable For Legal Reasons")     \
    X(500, INTERNAL_SERVER_ERROR, "Internal Server Error")                     \
    X(501, NOT_IMPLEMENTED, "Not Implemented")                                 \
    X(502, BAD_GATEWAY, "Bad Gateway")                                         \
    X(503, SERVICE_UNAVAILABLE, "Service Unavailable")                         \
    X(504, GATEWAY_TIMEOUT, "Gateway Timeout")                                 \
    X(505, HTTP_VERSION_NOT_SUPPORTED, "HTTP Version Not Supported")           \
    X(506, VARIANT_ALSO_NEGOTIATES, "Variant Also Negotiates")                 \
    X(507, INSUFFICIENT_STORAGE, "Insufficient Storage")                       \
    X(508, LOOP_DETECTED, "Loop Detected")                                     \
    X(510, NOT_EXTENDED, "Not Extended")                                       \
    X(511, NETWORK_AUTHENTICATION_REQUIRED, "Network Authentication Required")

namespace sylar::http {

/// Any other three-digit code may be cast to this.
enum class HttpStatus : uint16_t {
#define SYLAR_HTTP_ENUMERATOR(code, name, phrase) name = (code),
    SYLAR_HTTP_STATUSES(SYLAR_HTTP_ENUMERATOR)
#undef SYLAR_HTTP_ENUMERATOR
};

/// The reason phrase, which is empty for a code that is not registered.
constexpr const char* HttpStatusToString(HttpStatus status) noexcept {
    switch (status) {
#define SYLAR_HTTP_PHRASE(code, name, phrase) \
    case HttpStatus::name:                    \
        return phrase;
        SYLAR_HTTP_STATUSES(SYLAR_HTTP_PHRASE)
#undef SYLAR_HTTP_PHRASE
    }
    return "";
}

constexpr int ToCode(HttpStatus status) noexcept { return static_cast<int>(status); }

/// Whether a reply with this status can have a body.
constexpr bool AllowsBody(HttpStatus status) noexcept {
    return status >= HttpStatus::OK && status != HttpStatus::NO_CONTENT &&
           status != HttpStatus::NOT_MODIFIED;
}

}  // namespace sylar::http
