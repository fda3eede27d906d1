#include "sylar/config/registry.h"

#include <algorithm>

#include "sylar/config/change_turn.h"
#include "sylar/config/stray_keys.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

bool SayTheSame(std::span<const ConfigNode> a, std::span<const ConfigNode> b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
        return x.kind == y.kind && x.key == y.key && x.text == y.text &&
               SayTheSame(x.children(), y.children());
    });
}

}  // namespace

ConfigVarBase::ptr ConfigRegistry::find(std::string_view name) const {
    const Spinlock::Lock lock(m_lock);
    const auto known = m_variables.find(name);
    return known == m_variables.end() ? nullptr : known->second;
}

bool ConfigRegistry::isSection(const std::string& key) const {
    const std::string prefix = key + '.';
    const Spinlock::Lock lock(m_lock);
    const auto below = m_variables.lower_bound(prefix);
    return below != m_variables.end() && below->first.starts_with(prefix);
}

std::vector<ConfigVarBase::ptr> ConfigRegistry::variables() const {
    std::vector<ConfigVarBase::ptr> all;
    const Spinlock::Lock lock(m_lock);
    all.reserve(m_variables.size());
    for (const auto& [name, variable] : m_variables) all.push_back(variable);
    return all;
}

std::shared_ptr<const ConfigRegistry::Given> ConfigRegistry::givenLocked(
    const std::string& key) const {
    const auto given = m_given.find(key);
    return given == m_given.end() ? nullptr : given->second;
}

ConfigVarBase::ptr ConfigRegistry::add(const ConfigVarBase::ptr& variable) {
    const std::string& name = variable->getName();
    ConfigReport report;
    std::shared_ptr<const Given> seen;
    Spinlock::Lock lock(m_lock);
    while (!m_variables.contains(name) && seen != givenLocked(name)) {
        seen = givenLocked(name);
        lock.unlock();
        report = {};
        variable->m_value = variable->m_default;
        try {
            if (seen) {
                variable->m_value =
                    variable->read(JoinConfigNodes(name, seen->nodes), &report.warnings);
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

// Whether the last word on `key` came from this directory, and was the same.
bool ConfigRegistry::isRepeated(const ConfigLoad& load, const std::string& key) const {
    Spinlock::Lock lock(m_lock);
    const auto before = givenLocked(key);
    lock.unlock();
    return before && before->directory == load.directory &&
           SayTheSame(before->nodes, load.sources.keys.at(key));
}

std::vector<std::string> ConfigRegistry::keysThatLeft(const ConfigLoad& load) const {
    std::vector<std::string> keys;
    if (load.directory.empty()) return keys;
    const Spinlock::Lock lock(m_lock);
    for (const auto& [key, given] : m_given) {
        if (given->directory == load.directory && !load.sources.keys.contains(key)) {
            keys.push_back(key);
        }
    }
    return keys;
}

ConfigRegistry::Changes ConfigRegistry::stage(const ConfigLoad& load, ConfigLoad::Mode mode,
                                              ConfigReport& report) const {
    Changes changes;
    StrayKeys strays(*this, report.warnings);
    for (const auto& [key, nodes] : load.sources.keys) {
        try {
            const ConfigVarBase::ptr variable = find(key);
            if (!variable) {
                strays.review(key, nodes);
                continue;
            }
            auto value = variable->read(JoinConfigNodes(key, nodes), &report.warnings);
            if (mode == ConfigLoad::Mode::force || !isRepeated(load, key)) {
                changes.emplace_back(variable, std::move(value));
            }
        } catch (const ConfigError& error) {
            report.errors.emplace_back(error.what());
        }
    }
    const auto given = std::ssize(changes);
    for (const std::string& key : keysThatLeft(load)) {
        if (const auto variable = find(key)) changes.emplace_back(variable, variable->m_default);
    }
    std::inplace_merge(
        changes.begin(), changes.begin() + given, changes.end(),
        [](const auto& a, const auto& b) { return a.first->getName() < b.first->getName(); });
    return changes;
}

// False, and nothing is remembered, if more settings have been registered since.
bool ConfigRegistry::remember(const ConfigLoad& load, size_t variablesSeen) {
    GivenKeys fresh;
    for (const auto& [key, nodes] : load.sources.keys) {
        fresh.emplace_hint(fresh.end(), key, std::make_shared<Given>(Given{nodes, load.directory}));
    }
    const std::vector<std::string> gone = keysThatLeft(load);
    const Spinlock::Lock lock(m_lock);
    if (m_variables.size() != variablesSeen) return false;
    for (const std::string& key : gone) m_given.erase(key);
    for (auto& [key, given] : fresh) m_given[key].swap(given);
    return true;
}

ConfigReport ConfigRegistry::load(const ConfigLoad& load, ConfigLoad::Mode mode) {
    const bool dryRun = mode == ConfigLoad::Mode::check;
    const ConfigChangeTurn turn;
    ConfigReport report;
    Changes changes;
    for (bool settled = false; !settled;) {
        Spinlock::Lock lock(m_lock);
        const size_t variablesSeen = m_variables.size();
        lock.unlock();
        report = {};
        report.errors = load.sources.errors;
        changes = stage(load, mode, report);
        if (!report) return report;
        settled = dryRun || remember(load, variablesSeen);
    }
    for (const auto& [variable, value] : changes) {
        const bool changed = dryRun ? !variable->equal(variable->load().get(), value.get())
                                    : variable->change(value);
        if (!changed) continue;
        report.changed.push_back(variable->getName());
        if (variable->needsRestart()) report.needRestart.push_back(variable->getName());
    }
    return report;
}

}  // namespace sylar::detail
