// Internal. The registered settings, and what the loads so far have said about each key.
//
// A load decodes every value before it stores any. Decoding runs users' code, so it happens
// outside the lock, on a snapshot; if a setting was registered meanwhile, the load decodes again.
// A registration does the same if a load came between. So neither misses the other.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sylar/config/config.h"
#include "sylar/config/sources.h"

namespace sylar::detail {

class ConfigRegistry {
public:
    using Variables = std::map<std::string, ConfigVarBase::ptr, std::less<>>;

    struct Load {
        ConfigSources sources{};
        std::string directory{};  // Empty unless the sources are a whole directory.
        bool force = true;
        bool dryRun = false;
    };

    ConfigVarBase::ptr find(const std::string& name) const;
    Variables variables() const;

    /// Returns the setting of that name, which is `variable` if it is the first. Null on a clash.
    ConfigVarBase::ptr add(const ConfigVarBase::ptr& variable);

    ConfigReport load(const Load& load);

private:
    struct Given {
        std::vector<ConfigNode> nodes;
        std::string directory;
    };
    using GivenKeys = std::map<std::string, std::shared_ptr<const Given>, std::less<>>;
    using Changes = std::vector<std::pair<ConfigVarBase*, ConfigVarBase::Value>>;

    static Changes Stage(const Load& load, const Variables& variables, const GivenKeys& given,
                         ConfigReport& report);
    static GivenKeys Remember(const Load& load, GivenKeys given);

    mutable Spinlock m_lock;
    Variables m_variables;  // Guarded by m_lock. It only grows.
    std::shared_ptr<const GivenKeys> m_given = std::make_shared<GivenKeys>();  // Likewise guarded.
};

}  // namespace sylar::detail
