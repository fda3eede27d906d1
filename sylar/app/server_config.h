#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sylar/net/tls_context.h"

namespace sylar {

class ConfigFields;

/// One item of the setting `servers`. docs/operations.md describes the keys. Reading one checks it:
/// its addresses resolve, its certificate loads, and its type, pools and directories exist.
struct ServerConfig {
    std::vector<std::string> addresses;
    std::string type = "http";
    std::string name;
    /// For the log, metrics and `Application::getServerById`. An Application fills in an empty one.
    std::string id;

    bool keepAlive = true;
    std::optional<std::chrono::milliseconds> timeout;
    size_t maxConnections = 0;
    bool proxyProtocol = false;

    bool ssl = false;
    std::string certFile;
    std::string keyFile;
    std::string clientCaFile;

    std::string acceptWorker;
    std::string ioWorker;
    std::string processWorker;

    /// Directories by the path under which they are served.
    std::map<std::string, std::string> staticRoots;
    bool accessLog = false;

    /// For a type of your own.
    std::map<std::string, std::string> args;

    /// Reads the certificate's files, as `TlsContext::Server` does. It keeps the other options of
    /// `current`, if there is one. Any thread may call it. It blocks the thread, and throws
    /// `TlsError`.
    TlsContext::ptr loadTls(const TlsContext::ptr& current = nullptr) const;

    void describe(ConfigFields& fields);
    bool operator==(const ServerConfig&) const = default;
};

}  // namespace sylar
