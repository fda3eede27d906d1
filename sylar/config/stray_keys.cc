#include "sylar/config/stray_keys.h"

#include <algorithm>

namespace sylar::detail {

void StrayKeys::review(const std::string& key, const std::vector<ConfigNode>& nodes) {
    if (m_registry.findAround(key)) return;
    const bool allMaps = std::ranges::all_of(nodes, [](const ConfigNode& node) {
        return node.kind == ConfigNode::Kind::map || node.kind == ConfigNode::Kind::null;
    });
    const ConfigNode node = allMaps ? nodes.back() : JoinConfigNodes(key, nodes);
    const ConfigReader reader(node, key, &m_warnings, true);
    if (m_registry.isSection(key)) {
        reader.entries();
    } else if (!(allMaps && !node.children().empty()) && reader.takesWarnings()) {
        reader.warn(DescribeUnknownKey(key, knownNames()));
    }
}

std::span<const std::string_view> StrayKeys::knownNames() {
    if (m_names.empty()) {
        for (const auto& variable : m_registry.variables()) m_names.push_back(variable->getName());
    }
    return m_names;
}

}  // namespace sylar::detail
