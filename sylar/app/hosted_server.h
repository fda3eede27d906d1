// Internal. A server that an Application runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sylar/app/server_config.h"
#include "sylar/http/http_metrics.h"
#include "sylar/net/tcp_server.h"

namespace sylar::detail {

struct HostedServer {
    /// Makes the server of `config`, not yet bound, on the running pools. It parks, and throws.
    static HostedServer Make(const ServerConfig& config, bool countRequests);

    /// One for each listener, such as "https://127.0.0.1:8443".
    std::vector<std::string> listUrls() const;

    ServerConfig config;
    TcpServer::ptr server;
    std::optional<http::HttpMetrics> requests{};
    /// `listUrls` as it was once the server was bound.
    std::vector<std::string> urls{};
};

}  // namespace sylar::detail
