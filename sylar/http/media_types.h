// Content types. Any thread may call these, and none parks.
#pragma once

#include <string_view>

namespace sylar::http {

/// The Content-Type for a file's extension, in any letter case. Text is taken to be UTF-8, and what
/// is unknown is application/octet-stream.
std::string_view MediaTypeOf(std::string_view fileName) noexcept;

}  // namespace sylar::http
