#include "sylar/config/stray_keys.h"

#include <fmt/format.h>

#include <algorithm>

namespace sylar::detail {

void StrayKeys::review(const std::string& key, const std::vector<ConfigNode>& nodes) {
    if (const std::string_view setting = settingAround(key); !setting.empty()) {
        // The keys of a map may hold dots themselves, so a dotted name cannot reach into one.
        for (const ConfigNode& node : nodes) {
            const bool startsOutside = key.size() - node.key.size() <= setting.size();
            if (!startsOutside || m_registry.isSection(key)) continue;
            ConfigReader(node, key, &m_warnings)
                .warn(fmt::format("it is ignored, because dots reach no further than the setting "
                                  "{0}; write the rest as maps nested under \"{0}:\"",
                                  setting));
        }
        return;
    }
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

// The name of the setting in whose value `key` lies, or "".
std::string_view StrayKeys::settingAround(std::string_view key) const {
    for (size_t dot = key.rfind('.'); dot != std::string_view::npos; dot = key.rfind('.')) {
        key = key.substr(0, dot);
        if (m_registry.find(key)) return key;
    }
    return {};
}

std::span<const std::string_view> StrayKeys::knownNames() {
    if (m_names.empty()) {
        for (const auto& variable : m_registry.variables()) m_names.push_back(variable->getName());
    }
    return m_names;
}

}  // namespace sylar::detail
