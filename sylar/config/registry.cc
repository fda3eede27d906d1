#include "sylar/config/registry.h"

#include <algorithm>

#include "sylar/config/change_turn.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

bool SayTheSame(std::span<const ConfigNode> a, std::span<const ConfigNode> b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
        return x.kind == y.kind && x.key == y.key && x.text == y.text &&
               SayTheSame(x.children(), y.children());
    });
}

// Whether `key` is a setting, or lies inside the value of one.
bool IsClaimed(std::string_view key, const ConfigRegistry::Variables& variables) {
    while (!variables.contains(key)) {
        const size_t dot = key.rfind('.');
        if (dot == std::string_view::npos) return false;
        key = key.substr(0, dot);
    }
    return true;
}

bool IsSection(const std::string& key, const ConfigRegistry::Variables& variables) {
    const auto below = variables.lower_bound(key + '.');
    return below != variables.end() && below->first.starts_with(key + '.');
}

void ReviewUnclaimedKeys(const ConfigSources& sources, const ConfigRegistry::Variables& variables,
                         ConfigReport& report) {
    std::vector<std::string_view> names;
    names.reserve(variables.size());
    for (const auto& [name, variable] : variables) names.push_back(name);
    for (const auto& [key, nodes] : sources.keys) {
        if (IsClaimed(key, variables)) continue;
        try {
            const bool allMaps = std::all_of(nodes.begin(), nodes.end(), [](const auto& node) {
                return node.kind == ConfigNode::Kind::map || node.kind == ConfigNode::Kind::null;
            });
            const ConfigNode node = allMaps ? nodes.back() : JoinConfigNodes(key, nodes);
            const ConfigReader reader(node, key, &report.warnings, true);
            if (IsSection(key, variables)) {
                reader.entries();
            } else if (!(allMaps && !node.children().empty()) && reader.takesWarnings()) {
                reader.warn(DescribeUnknownKey(key, names));
            }
        } catch (const ConfigError& error) {
            report.errors.emplace_back(error.what());
        }
    }
}

}  // namespace

ConfigVarBase::ptr ConfigRegistry::find(const std::string& name) const {
    const Spinlock::Lock lock(m_lock);
    const auto known = m_variables.find(name);
    return known == m_variables.end() ? nullptr : known->second;
}

ConfigRegistry::Variables ConfigRegistry::variables() const {
    const Spinlock::Lock lock(m_lock);
    return m_variables;
}

ConfigVarBase::ptr ConfigRegistry::add(const ConfigVarBase::ptr& variable) {
    const std::string& name = variable->getName();
    ConfigReport report;
    std::shared_ptr<const GivenKeys> seen;
    Spinlock::Lock lock(m_lock);
    while (!m_variables.contains(name) && seen != m_given) {
        seen = m_given;
        lock.unlock();
        report = {};
        variable->m_value = variable->m_default;
        try {
            if (const auto given = seen->find(name); given != seen->end()) {
                variable->m_value =
                    variable->read(JoinConfigNodes(name, given->second->nodes), &report.warnings);
            }
        } catch (const ConfigError& error) {
            report.errors.emplace_back(error.what());
        }
        variable->publish(variable->m_value.get());
        lock.lock();
    }
    ConfigVarBase::ptr first = m_variables.emplace(name, variable).first->second;
    lock.unlock();

    if (first->m_type != variable->m_type) {
        SYLAR_LOG_PRINT_ERROR(SystemLogger(), "the setting {} has the type {}, not {}", name,
                              first->getTypeName(), variable->getTypeName());
        return nullptr;
    }
    for (const auto& warning : report.warnings) SYLAR_LOG_WARN(SystemLogger()) << warning;
    for (const auto& error : report.errors) {
        SYLAR_LOG_ERROR(SystemLogger()) << error << "; the default applies";
    }
    return first;
}

ConfigRegistry::Changes ConfigRegistry::Stage(const Load& load, const Variables& variables,
                                              const GivenKeys& given, ConfigReport& report) {
    Changes changes;
    for (const auto& [name, variable] : variables) {
        const auto before = given.find(name);
        const bool wasHere = before != given.end() && !load.directory.empty() &&
                             before->second->directory == load.directory;
        const auto now = load.sources.keys.find(name);
        if (now == load.sources.keys.end()) {
            if (wasHere) changes.emplace_back(variable.get(), variable->m_default);
            continue;
        }
        try {
            auto value = variable->read(JoinConfigNodes(name, now->second), &report.warnings);
            if (load.force || !wasHere || !SayTheSame(before->second->nodes, now->second)) {
                changes.emplace_back(variable.get(), std::move(value));
            }
        } catch (const ConfigError& error) {
            report.errors.emplace_back(error.what());
        }
    }
    ReviewUnclaimedKeys(load.sources, variables, report);
    return changes;
}

ConfigRegistry::GivenKeys ConfigRegistry::Remember(const Load& load, GivenKeys given) {
    std::erase_if(given, [&](const auto& entry) {
        return !load.directory.empty() && entry.second->directory == load.directory;
    });
    for (const auto& [key, nodes] : load.sources.keys) {
        given[key] = std::make_shared<Given>(Given{nodes, load.directory});
    }
    return given;
}

ConfigReport ConfigRegistry::load(const Load& load) {
    const ConfigChangeTurn turn;
    ConfigReport report;
    Changes changes;
    for (bool settled = false; !settled;) {
        Spinlock::Lock lock(m_lock);
        const Variables snapshot = m_variables;
        const std::shared_ptr<const GivenKeys> given = m_given;
        lock.unlock();
        report = {};
        report.errors = load.sources.errors;
        changes = Stage(load, snapshot, *given, report);
        if (!report) return report;
        if (load.dryRun) break;
        const auto remembered = std::make_shared<const GivenKeys>(Remember(load, *given));
        lock.lock();
        settled = m_variables.size() == snapshot.size();
        if (settled) m_given = remembered;
        lock.unlock();
    }
    for (const auto& [variable, value] : changes) {
        const bool changed = load.dryRun ? !variable->equal(variable->load().get(), value.get())
                                         : variable->change(value);
        if (!changed) continue;
        report.changed.push_back(variable->getName());
        if (variable->needsRestart()) report.needRestart.push_back(variable->getName());
    }
    return report;
}

}  // namespace sylar::detail
