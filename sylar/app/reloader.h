// Internal. What SIGHUP does to a running service.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sylar/app/configuration.h"
#include "sylar/app/hosted_server.h"

namespace sylar::detail {

class Reloader {
public:
    /// Takes the present settings as the ones that the service was started with.
    Reloader();

    /// Applies the files and loads the certificates again, or changes nothing, and logs which.
    /// `needRestart` lists all that differs from the start, whichever reload brought it. It parks.
    ConfigReport reload(const Configuration& configuration,
                        const std::vector<HostedServer>& servers) const;

private:
    std::vector<std::string> keysNeedingRestart() const;

    const std::vector<ServerConfig> m_serversAtStart;
    std::map<std::string, std::string> m_valuesAtStart;
};

}  // namespace sylar::detail
