// Internal. Tells of the keys in a load that no setting reads.
#pragma once

#include <string_view>
#include <vector>

#include "sylar/config/registry.h"

namespace sylar::detail {

class StrayKeys {
public:
    StrayKeys(const ConfigRegistry& registry, std::vector<std::string>& warnings)
        : m_registry(registry), m_warnings(warnings) {}

    /// Takes a key that is no setting. Throws `ConfigError` if no setting could ever take it.
    void review(const std::string& key, const std::vector<ConfigNode>& nodes);

private:
    std::span<const std::string_view> knownNames();

    const ConfigRegistry& m_registry;
    std::vector<std::string>& m_warnings;
    std::vector<std::string_view> m_names;  // Listed when the first unknown key needs them.
};

}  // namespace sylar::detail
