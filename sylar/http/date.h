// The dates of HTTP. Any thread may call these, and none parks.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace sylar::http {

/// As in "Sun, 06 Nov 1994 08:49:37 GMT". Times outside the years 1970 to 9999 are clamped.
std::string FormatHttpDate(std::time_t time);

/// Reads that form, or either of the two older ones that RFC 9110 lists.
std::optional<std::time_t> ParseHttpDate(std::string_view text);

}  // namespace sylar::http
