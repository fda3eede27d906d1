// Internal. What the admin pages show.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sylar/app/hosted_server.h"
#include "sylar/app/metrics_writer.h"

namespace sylar::detail {

/// A copy, from one moment.
struct ServiceStatus {
    bool ready = false;
    /// Null until the servers are bound.
    std::shared_ptr<const std::vector<HostedServer>> servers;
    uint64_t reloads = 0;
    uint64_t failedReloads = 0;
    /// Why the last reload was refused, if it was.
    std::vector<std::string> reloadErrors;
    /// The keys whose values in the files are not the ones in use.
    std::vector<std::string> needRestart;
};

/// Writes the figures of the process, its workers and its servers.
void WriteServiceMetrics(const ServiceStatus& status, MetricsWriter& writer);

/// The admin listener's front page, as HTML.
std::string RenderStatusPage(const ServiceStatus& status);

}  // namespace sylar::detail
