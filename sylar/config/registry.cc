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
    const Spinlock::Lock lock(m_lock);
    return !KeysBelow(m_variables, key).empty();
}

std::vector<ConfigVarBase::ptr> ConfigRegistry::variables() const {
    std::vector<ConfigVarBase::ptr> all;
    const Spinlock::Lock lock(m_lock);
    all.reserve(m_variables.size());
    for (const auto& [name, variable] : m_variables) all.push_back(variable);
    return all;
}

// What earlier loads have said of a setting that is new. Null if nothing.
std::shared_ptr<const ConfigRegistry::Given> ConfigRegistry::givenSoFar(
    const ConfigVarBase& variable, std::vector<std::string>& warnings) const {
    const std::string& name = variable.getName();
    ConfigKeys keys;
    std::string directory;
    const auto take = [&](const GivenKeys::value_type& given) {
        keys.emplace(given.first, given.second->nodes);
        directory = given.second->directory;
    };
    Spinlock::Lock lock(m_lock);
    for (const auto& below : KeysBelow(m_given, name)) take(below);
    if (const auto own = m_given.find(name); own != m_given.end()) take(*own);
    lock.unlock();
    nestDottedKeys(variable, keys, warnings);
    return keys.contains(name) ? std::make_shared<Given>(Given{keys[name], directory}) : nullptr;
}

ConfigVarBase::ptr ConfigRegistry::add(const ConfigVarBase::ptr& variable) {
    const std::string& name = variable->getName();
    ConfigReport report;
    std::shared_ptr<const Given> given;
    Spinlock::Lock lock(m_lock);
    for (uint64_t loadsSeen = 0; !m_variables.contains(name) && loadsSeen != m_loads;) {
        loadsSeen = m_loads;
        lock.unlock();
        report = {};
        given = givenSoFar(*variable, report.warnings);
        variable->m_value = variable->m_default;
        try {
            if (given) {
                variable->m_value =
                    variable->read(JoinConfigNodes(name, given->nodes), &report.warnings);
            }
        } catch (const ConfigError& error) {
            report.errors.emplace_back(error.what());
        }
        variable->publish(variable->m_value.get());
        lock.lock();
    }
    ConfigVarBase::ptr first = m_variables.emplace(name, variable).first->second;
    if (given && first == variable) m_given[name].swap(given);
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
    const auto given = m_given.find(key);
    const auto before = given == m_given.end() ? nullptr : given->second;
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
bool ConfigRegistry::remember(ConfigLoad load, size_t variablesSeen) {
    const std::vector<std::string> gone = keysThatLeft(load);
    GivenKeys fresh;
    for (auto& [key, nodes] : load.sources.keys) {
        fresh.emplace_hint(fresh.end(), key,
                           std::make_shared<Given>(Given{std::move(nodes), load.directory}));
    }
    const Spinlock::Lock lock(m_lock);
    if (m_variables.size() != variablesSeen) return false;
    for (const std::string& key : gone) m_given.erase(key);
    for (auto& [key, given] : fresh) m_given[key].swap(given);
    ++m_loads;
    return true;
}

ConfigReport ConfigRegistry::load(const ConfigLoad& written, ConfigLoad::Mode mode) {
    const bool dryRun = mode == ConfigLoad::Mode::check;
    const ConfigChangeTurn turn;
    ConfigReport report;
    Changes changes;
    for (bool settled = false; !settled;) {
        Spinlock::Lock lock(m_lock);
        const size_t variablesSeen = m_variables.size();
        lock.unlock();
        report = {};
        report.errors = written.sources.errors;
        ConfigLoad load = nestDottedKeys(written, report.warnings);
        changes = stage(load, mode, report);
        if (!report) return report;
        settled = dryRun || remember(std::move(load), variablesSeen);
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
