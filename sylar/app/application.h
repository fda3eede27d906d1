// Turns a directory of YAML into a running service. This is all of sylard:
//
//   sylar::Application application;
//   application.init(argc, argv);
//   return application.run();
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sylar/net/tcp_server.h"

namespace sylar {

/// A process has one, and runs it once. The main thread calls `init` and `run`, before it has
/// started any other thread or a scheduler; any fiber or thread may call the rest, which never
/// park.
///
/// A supervisor starts each child by executing the program again, so `main` runs up to `run` once
/// in the supervisor and once in each child.
class Application {
public:
    Application();
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    ~Application();

    /// The one that exists, or null.
    static Application* GetInstance() noexcept;

    /// Reads the command line, the modules and the configuration. False if there is nothing to run:
    /// it has printed what an option such as `-t` asks for, or on stderr why it failed.
    bool init(int argc, char** argv);

    /// Blocks until the service has stopped, or under `-d` until it is ready, and returns the exit
    /// status: 0, 1 for a failure, or 2 for a wrong command line. Call it after a false `init` too.
    /// If work outlasts the deadline of a stop, it ends the process instead of returning.
    int run();

    /// Appends the servers of a type, in the order of the configuration. False if there is none.
    /// Servers exist from `Module::onServerReady` on.
    bool getServer(const std::string& type, std::vector<TcpServer::ptr>& servers) const;

    /// The server with this `id`, or null, also if it is no `Server`.
    template <class Server = TcpServer>
    std::shared_ptr<Server> getServerById(const std::string& id) const {
        return std::dynamic_pointer_cast<Server>(findServer(id));
    }

    /// These do what SIGTERM and SIGHUP do, from `Module::onLoad` on.
    void stop() noexcept;
    void reload() noexcept;

private:
    class Launch;

    TcpServer::ptr findServer(const std::string& id) const;

    std::unique_ptr<Launch> m_launch;
};

}  // namespace sylar
