// Conditional and range requests. Any thread may call these, and none parks.
#pragma once

#include <cstdint>
#include <ctime>
#include <string_view>

#include "sylar/http/request.h"
#include "sylar/http/status.h"

namespace sylar::http {

/// What the conditions and the range of a GET or HEAD are checked against.
struct Representation {
    /// A strong entity tag, with its quotes.
    std::string_view etag;
    std::time_t modified = 0;
    uint64_t size = 0;
};

/// The status to answer with (200, 206, 304, 412 or 416), and the bytes to send.
struct Selection {
    HttpStatus status = HttpStatus::OK;
    uint64_t offset = 0;
    uint64_t size = 0;

    bool operator==(const Selection&) const = default;
};

/// Applies If-Match, If-Unmodified-Since, If-None-Match, If-Modified-Since, If-Range and Range, in
/// the order of RFC 9110, 13.2.2. A Range that is malformed or has several ranges gets everything.
Selection SelectContent(const HttpRequest& request, const Representation& representation);

}  // namespace sylar::http
