#include "sylar/app/reloader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sylar/app/server_setting.h"
#include "sylar/app/standard_streams.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

// Dropping the check of clients is left to a restart, where it cannot go unnoticed.
bool SameButForCertificates(ServerConfig running, const ServerConfig& wanted) {
    running.certFile = wanted.certFile;
    running.keyFile = wanted.keyFile;
    if (!wanted.clientCaFile.empty()) running.clientCaFile = wanted.clientCaFile;
    return running == wanted;
}

// Servers are recognised by their addresses, because default ids shift with the list.
void ReloadCertificate(const HostedServer& hosted, const std::vector<ServerConfig>& wanted) try {
    const auto same = std::ranges::find_if(wanted, [&](const ServerConfig& config) {
        return config.ssl && config.addresses == hosted.config.addresses &&
               (config.id == hosted.config.id || !config.addresses.front().ends_with(":0"));
    });
    const TlsContext::ptr current = hosted.server->getTlsContext();
    hosted.server->setTlsContext(same == wanted.end() ? TlsContext::Server(current->serverOptions())
                                                      : same->loadTls(current));
} catch (const TlsError& error) {
    SYLAR_LOG_PRINT_ERROR(SystemLogger(), "{} keeps its certificate: {}", hosted.config.id,
                          error.what());
}

}  // namespace

Reloader::Reloader() : m_serversAtStart(ConfiguredServers()) {
    Config::Visit([&](const ConfigVarBase::ptr& setting) {
        if (!setting->needsRestart() || setting->getName() == "servers") return;
        m_valuesAtStart[setting->getName()] = setting->toString();
    });
}

ConfigReport Reloader::reload(const Configuration& configuration,
                              const std::vector<HostedServer>& servers) const {
    ConfigReport report = configuration.apply();
    RouteStdoutLog();
    for (const std::string& warning : report.warnings) SYLAR_LOG_WARN(SystemLogger()) << warning;
    report.needRestart = keysNeedingRestart();
    if (!report) {
        SYLAR_LOG_PRINT_ERROR(SystemLogger(), "the reload changed nothing: {}",
                              fmt::join(report.errors, "\n"));
        return report;
    }
    const std::vector<ServerConfig> wanted = ConfiguredServers();
    for (const HostedServer& hosted : servers) {
        if (hosted.config.ssl) ReloadCertificate(hosted, wanted);
    }
    for (const std::string& key : report.needRestart) {
        SYLAR_LOG_WARN(SystemLogger()) << key << " has changed, and needs a restart";
    }
    SYLAR_LOG_PRINT_INFO(SystemLogger(), "reloaded; changed: [{}]",
                         fmt::join(report.changed, ", "));
    return report;
}

std::vector<std::string> Reloader::keysNeedingRestart() const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : m_valuesAtStart) {
        if (Config::LookupBase(key)->toString() != value) keys.push_back(key);
    }
    if (!std::ranges::equal(m_serversAtStart, ConfiguredServers(), SameButForCertificates)) {
        keys.emplace_back("servers");
    }
    return keys;
}

}  // namespace sylar::detail
