// Internal. Turns a request's target into the one spelling of its path that routes and files see.
#pragma once

#include <string_view>

#include "sylar/http/request.h"

namespace sylar::http::detail {

/// Sets the path and query of a request whose method and fields have been read, and for a target in
/// absolute form its Host. Returns null, or else what is wrong with the target.
const char* ApplyTarget(HttpRequest& request, std::string_view target);

/// Whether `text` has only what a host and port can have.
inline bool IsHostText(std::string_view text) noexcept {
    static constexpr AlphanumericsAnd kHostBytes("-._~!$&'()*+,;=%:[]");
    return kHostBytes.hasAll(text);
}

}  // namespace sylar::http::detail
