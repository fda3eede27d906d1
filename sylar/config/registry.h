// Internal. The registered settings, and what the loads so far have said about each key.
//
// A load decodes every value before it stores any. Decoding runs users' code, so it happens
// outside the lock; if a setting was registered meanwhile, the load decodes again. A registration
// does the same if a load came between. So neither misses the other.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sylar/config/load.h"

namespace sylar::detail {

class ConfigRegistry {
public:
    ConfigVarBase::ptr find(std::string_view name) const;

    /// The setting `key`, or else the one with the longest name from which `key` goes on with a
    /// dot.
    ConfigVarBase::ptr findAround(std::string_view key) const;

    /// Whether there is a setting whose name goes on from `key` with a dot.
    bool isSection(const std::string& key) const;

    /// In the order of their names.
    std::vector<ConfigVarBase::ptr> variables() const;

    /// Returns the setting of that name, which is `variable` if it is the first. Null on a clash.
    ConfigVarBase::ptr add(const ConfigVarBase::ptr& variable);

    /// A load of known keys costs in proportion to its own size, however many settings there are.
    ConfigReport load(const ConfigLoad& written, ConfigLoad::Mode mode);

    /// Gives each setting the dotted keys that reach into its value, as nested maps. If they do not
    /// fit the value they get a warning instead, as any key does that no setting reads.
    ConfigLoad nestDottedKeys(ConfigLoad load, std::vector<std::string>& warnings) const;

private:
    struct Given {
        std::vector<ConfigNode> nodes;
        std::string directory;
    };
    using GivenKeys = std::map<std::string, std::shared_ptr<const Given>, std::less<>>;
    using Changes = std::vector<std::pair<ConfigVarBase::ptr, ConfigVarBase::Value>>;

    void nestDottedKeys(const ConfigVarBase& variable, ConfigKeys& keys,
                        std::vector<std::string>& warnings) const;
    std::shared_ptr<const Given> givenSoFar(const ConfigVarBase& variable,
                                            std::vector<std::string>& warnings) const;
    bool isRepeated(const ConfigLoad& load, const std::string& key) const;
    std::vector<std::string> keysThatLeft(const ConfigLoad& load) const;
    Changes stage(const ConfigLoad& load, ConfigLoad::Mode mode, ConfigReport& report) const;
    bool remember(ConfigLoad load, size_t variablesSeen);

    mutable Spinlock m_lock;                                     // Guards all that follows.
    std::map<std::string_view, ConfigVarBase::ptr> m_variables;  // It only grows.
    GivenKeys m_given;
    uint64_t m_loads = 0;
};

}  // namespace sylar::detail
