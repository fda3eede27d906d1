#include "sylar/app/configuration.h"

#include <filesystem>

#include "sylar/app/env.h"
#include "sylar/app/module.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/settings.h"
#include "sylar/config/sources.h"

namespace sylar::detail {
namespace {

ConfigSources ReadAhead(const std::string& directory) {
    ConfigSources sources;
    sources.addDirectory(directory);
    return sources;
}

// Whatever is wrong with these nodes is reported by the load that follows.
std::span<const ConfigNode> NodesOf(const ConfigSources& sources, std::string_view key) {
    const auto found = sources.keys.find(key);
    if (found == sources.keys.end()) return {};
    return found->second;
}

}  // namespace

void LoadConfiguredModules(const std::string& directory) {
    const Env& env = *EnvMgr::GetInstance();
    ModuleManager& modules = *ModuleMgr::GetInstance();
    const ConfigSources sources = ReadAhead(directory);
    const auto given = NodesOf(sources, AppSettings::Get().modulePath->getName());
    if (given.empty() || given.front().text.empty()) {
        const std::string usual = env.getAbsolutePath("module");
        if (std::filesystem::is_directory(usual)) modules.load(usual);
        return;
    }
    try {
        modules.load(env.findFile(given.front().text));
    } catch (const std::exception& error) {
        ConfigReader(given.front(), "module.path", nullptr).fail(error.what());
    }
}

ConfigReport CheckConfiguration(const std::string& directory) {
    const ConfigSources sources = ReadAhead(directory);
    // Without all the files, keys would be blamed for what the unreadable one says.
    if (!sources.errors.empty()) return {sources.errors, {}, {}, {}};

    std::set<std::string> pools;
    for (const ConfigNode& workers : NodesOf(sources, "workers")) {
        for (const ConfigNode& pool : workers.children()) pools.insert(pool.key);
    }
    ExpectWorkerPools(std::move(pools));

    ConfigReport report = Config::CheckConfDir(directory);
    const auto servers = NodesOf(sources, "servers");
    const bool hasServer = !servers.empty() && !servers.front().children().empty();
    if (report && !hasServer && ModuleMgr::GetInstance()->all().empty()) {
        report.errors.push_back(directory + ": nothing to run: no \"servers\" and no module");
    }
    return report;
}

ConfigReport LoadConfiguration(const std::string& directory) {
    const ConfigReport report = CheckConfiguration(directory);
    return report ? Config::LoadFromConfDir(directory) : report;
}

}  // namespace sylar::detail
