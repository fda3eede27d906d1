// Internal.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

namespace sylar::detail {

/// Throws errno as a `std::system_error` that reads "cannot `action` `object`: why".
[[noreturn]] inline void ThrowErrno(std::string_view action, std::string_view object = {}) {
    const int cause = errno;
    const std::string what = "cannot " + std::string(action) + (object.empty() ? "" : " ");
    throw std::system_error(cause, std::generic_category(), what + std::string(object));
}

}  // namespace sylar::detail
