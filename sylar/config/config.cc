#include "sylar/config/config.h"

#include "sylar/base/singleton.h"
#include "sylar/config/log_config.h"
#include "sylar/config/registry.h"
#include "sylar/config/yaml.h"
#include "sylar/log/logger.h"

namespace sylar {
namespace {

using detail::ConfigLoad;
using detail::ConfigRegistry;

ConfigRegistry& BareRegistry() { return *Singleton<ConfigRegistry>::GetInstance(); }

// The registry with the `logs` key, which thus needs no static constructor to have run.
ConfigRegistry& FullRegistry() {
    detail::RegisterLogsSetting();
    return BareRegistry();
}

ConfigReport LoadAndLog(const ConfigLoad& load, ConfigLoad::Mode mode = ConfigLoad::Mode::force) {
    ConfigReport report = load.run(mode);
    for (const auto& warning : report.warnings) SYLAR_LOG_WARN(SystemLogger()) << warning;
    for (const auto& error : report.errors) SYLAR_LOG_ERROR(SystemLogger()) << error;
    return report;
}

}  // namespace

ConfigLoad ConfigLoad::OfDirectory(const std::string& path) {
    ConfigLoad load{{}, ResolveConfDir(path)};
    load.sources.addDirectory(load.directory);
    return load;
}

ConfigReport ConfigLoad::run(Mode mode) const { return FullRegistry().load(*this, mode); }

detail::ConfigKeys ConfigLoad::nestedKeys() const {
    std::vector<std::string> givenAgainByRun;
    return FullRegistry().nestDottedKeys(*this, givenAgainByRun).sources.keys;
}

ConfigVarBase::ptr Config::Register(const ConfigVarBase::ptr& variable) {
    return BareRegistry().add(variable);
}

std::shared_ptr<ConfigVar<std::string>> Config::Lookup(const std::string& name,
                                                       const char* defaultValue,
                                                       const std::string& description,
                                                       const ConfigRules<std::string>& rules) {
    return Lookup(name, std::string(defaultValue), description, rules);
}

ConfigVarBase::ptr Config::LookupBase(const std::string& name) { return FullRegistry().find(name); }

void Config::Visit(const std::function<void(ConfigVarBase::ptr)>& visit) {
    for (const ConfigVarBase::ptr& variable : FullRegistry().variables()) visit(variable);
}

ConfigReport Config::LoadFromYaml(const YAML::Node& root) {
    ConfigLoad load;
    try {
        load.sources.addDocument(detail::ConvertYaml(root));
    } catch (const ConfigError& error) {
        load.sources.errors.emplace_back(error.what());
    }
    return LoadAndLog(load);
}

ConfigReport Config::LoadFromString(const std::string& yaml, const std::string& source) {
    ConfigLoad load;
    load.sources.addText(yaml, source);
    return LoadAndLog(load);
}

ConfigReport Config::LoadFromFile(const std::string& path) {
    ConfigLoad load;
    load.sources.addFile(path);
    return LoadAndLog(load);
}

ConfigReport Config::LoadFromConfDir(const std::string& path, bool force) {
    return LoadAndLog(ConfigLoad::OfDirectory(path),
                      force ? ConfigLoad::Mode::force : ConfigLoad::Mode::refresh);
}

ConfigReport Config::CheckConfDir(const std::string& path) {
    return ConfigLoad::OfDirectory(path).run(ConfigLoad::Mode::check);
}

}  // namespace sylar
