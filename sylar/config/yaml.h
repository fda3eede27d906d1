// Internal. The only door to yaml-cpp. It builds nodes from the parser's events, so that input
// past a limit is refused before it has been expanded.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sylar/config/node.h"

namespace YAML {
class Node;
}

namespace sylar::detail {

// The scanner may hold a whole text as tokens, at some 200 bytes each, before its first event.
inline constexpr size_t kLargestYamlText = size_t{1} << 20;

/// The documents in `text`. These throw `ConfigError`.
std::vector<ConfigNode> ParseYaml(std::string_view text, const std::string& file);
ConfigNode ConvertYaml(const YAML::Node& root);

}  // namespace sylar::detail
