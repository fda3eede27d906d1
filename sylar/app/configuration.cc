#include "sylar/app/configuration.h"

#include <filesystem>

#include "sylar/app/env.h"
#include "sylar/app/module.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/settings.h"

namespace sylar::detail {
namespace {

// Whatever is wrong with these nodes is reported by the load that follows.
std::span<const ConfigNode> NodesOf(const ConfigKeys& keys, std::string_view key) {
    const auto found = keys.find(key);
    if (found == keys.end()) return {};
    return found->second;
}

}  // namespace

Configuration::Configuration(const std::string& directory)
    : m_load(ConfigLoad::OfDirectory(directory)) {}

void Configuration::loadModules() const {
    const Env& env = *EnvMgr::GetInstance();
    ModuleManager& modules = *ModuleMgr::GetInstance();
    const std::string& key = AppSettings::Get().modulePath->getName();
    const auto given = NodesOf(m_load.sources.keys, key);
    if (given.empty() || given.front().text.empty()) {
        const std::string usual = env.getAbsolutePath("module");
        if (std::filesystem::is_directory(usual)) modules.load(usual);
        return;
    }
    try {
        modules.load(env.findFile(given.front().text));
    } catch (const std::exception& error) {
        ConfigReader(given.front(), key, nullptr).fail(error.what());
    }
}

ConfigReport Configuration::apply() const {
    // Without all the files, keys would be blamed for what the unreadable one says.
    if (!m_load.sources.errors.empty()) return {m_load.sources.errors, {}, {}, {}};

    const ConfigKeys keys = m_load.nestedKeys();
    std::set<std::string> pools;
    for (const ConfigNode& workers : NodesOf(keys, "workers")) {
        for (const ConfigNode& pool : workers.children()) pools.insert(pool.key);
    }
    ExpectWorkerPools(std::move(pools));

    const auto servers = NodesOf(keys, "servers");
    const bool hasServer = !servers.empty() && !servers.front().children().empty();
    if (hasServer || !ModuleMgr::GetInstance()->all().empty()) {
        return m_load.run(ConfigLoad::Mode::refresh);
    }
    ConfigReport report = m_load.run(ConfigLoad::Mode::check);
    if (report) {
        report.errors.push_back(m_load.directory +
                                ": nothing to run: no \"servers\" and no module");
    }
    return report;
}

}  // namespace sylar::detail
