// The part of ConfigRegistry that reads `workers.io.thread_num: 4` as `workers: {io: {thread_num:
// 4}}`. Only the registry can tell where a setting's name ends and its value begins.
#include <fmt/format.h>

#include "sylar/config/registry.h"

namespace sylar::detail {
namespace {

// `node` inside one map for each part of the dotted `path`.
ConfigNode NestedUnder(std::string_view path, ConfigNode node) {
    const auto file = node.file;
    const int line = node.line;
    for (size_t dot = 0; dot != path.npos; path = path.substr(0, dot)) {
        dot = path.rfind('.');
        node.key = path.substr(dot + 1);
        node = ConfigNode::Parent(ConfigNode::Kind::map, {node});
        node.file = file;
        node.line = line;
    }
    return node;
}

}  // namespace

ConfigVarBase::ptr ConfigRegistry::findAround(std::string_view key) const {
    for (size_t end = key.size(); end != key.npos; end = key.rfind('.')) {
        key = key.substr(0, end);
        if (ConfigVarBase::ptr variable = find(key)) return variable;
    }
    return nullptr;
}

ConfigLoad ConfigRegistry::nestDottedKeys(ConfigLoad load,
                                          std::vector<std::string>& warnings) const {
    std::map<std::string_view, ConfigVarBase::ptr> reached;
    for (const auto& [key, nodes] : load.sources.keys) {
        const ConfigVarBase::ptr variable = findAround(key);
        if (variable && variable->getName() != key) reached.emplace(variable->getName(), variable);
    }
    for (const auto& [name, variable] : reached) {
        nestDottedKeys(*variable, load.sources.keys, warnings);
    }
    return load;
}

void ConfigRegistry::nestDottedKeys(const ConfigVarBase& variable, ConfigKeys& keys,
                                    std::vector<std::string>& warnings) const {
    const std::string& name = variable.getName();
    std::vector<ConfigNode> all;
    for (const auto& [key, nodes] : KeysBelow(keys, name)) {
        const ConfigVarBase::ptr other = findAround(key);
        if ((other && other->getName().size() > name.size()) || isSection(key)) continue;
        const size_t inside = key.size() - name.size() - 1;
        for (const ConfigNode& node : nodes) {
            // A key that starts inside the value is part of it already, and keeps its dots.
            if (node.key.size() <= inside) continue;
            all.push_back(NestedUnder(node.key.substr(node.key.size() - inside), node));
        }
    }
    if (all.empty()) return;
    if (const auto own = keys.find(name); own != keys.end()) {
        all.insert(all.begin(), own->second.begin(), own->second.end());
    }
    try {
        variable.read(JoinConfigNodes(name, all), nullptr);
        keys[name] = std::move(all);
    } catch (const ConfigError& error) {
        warnings.push_back(fmt::format("{}; every dotted key that reaches into {} is ignored",
                                       error.what(), name));
    }
}

}  // namespace sylar::detail
