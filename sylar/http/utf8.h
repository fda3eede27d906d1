// Internal. Checks whole texts, at a speed that suits large WebSocket messages.
#pragma once

#include <string_view>

namespace sylar::http::detail {

bool IsUtf8(std::string_view text) noexcept;

}  // namespace sylar::http::detail
