// The values that `type` may have in the setting `servers`: "http", "ws", "echo" and your own.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sylar/app/server_config.h"
#include "sylar/net/tcp_server.h"

namespace sylar {

/// The pools that a server's configuration names, in the order of TcpServer's constructor.
struct ServerWorkers {
    IOManager* process;
    IOManager* io;
    IOManager* accept;
};

/// Makes a server that is not bound. The Application then applies the keys that all servers share,
/// binds it, starts it and stops it. It runs on a fiber, and an exception fails the start.
using ServerFactory = std::function<TcpServer::ptr(const ServerConfig&, const ServerWorkers&)>;

/// Adds or replaces a type, whose letter case does not matter. Any thread may call it, before the
/// configuration is read: from a module's constructor, or before `Application::init`. It never
/// parks.
void RegisterServerType(const std::string& type, ServerFactory factory);

namespace detail {

/// Empty if there is no such type.
ServerFactory FindServerType(const std::string& type);
std::vector<std::string> ServerTypeNames();

}  // namespace detail
}  // namespace sylar
