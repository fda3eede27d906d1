// Internal.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace sylar::http::detail {

struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

/// A map from strings in which a view can be looked up.
template <class T>
using TextMap = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

}  // namespace sylar::http::detail
