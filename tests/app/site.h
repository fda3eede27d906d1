// A directory of YAML with a sylard that runs on it, and clients for its servers.
#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "sylar/http/http_connection.h"
#include "sylar/socket.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"
#include "tests/support/wait_until.h"

namespace sylar::test {

/// At first it has the probe module, an HTTP server "web" and the admin pages, on free ports.
class Site {
public:
    Site();
    /// Also kills a daemon that still holds the pid file.
    ~Site();

    std::string path(const std::string& name) const { return m_directory.path(name); }
    std::string read(const std::string& name) const { return m_directory.read(name); }
    void write(const std::string& name, const std::string& text) const;
    /// Replaces the list of servers with these YAML flow maps, one a line from line 2 on.
    void setServers(const std::vector<std::string>& servers) const;

    /// Runs sylard to its end.
    Outcome run(std::vector<std::string> options) const;
    /// Starts sylard, and without `launch` waits until it is ready.
    Subprocess& launch(std::vector<std::string> options = {},
                       std::vector<std::string> environment = {});
    Subprocess& start(std::vector<std::string> options = {});

    std::string log() const { return read("log/main.log"); }
    /// Waits until the log holds `text` at least this often.
    void awaitLog(const std::string& text, size_t times = 1) const;
    /// Sends SIGHUP, and waits for the outcome.
    void reload();
    /// Sends SIGTERM, and waits for the end.
    Outcome stop();

    /// The first address that the log last gave for the server `id`.
    Address::ptr address(const std::string& id = "web") const;
    Socket::ptr connect(const std::string& id = "web") const;
    /// The response. Throws if there is none.
    http::HttpResponse::ptr fetch(const std::string& target, const std::string& id = "web") const;
    std::string get(const std::string& target, const std::string& id = "web") const;
    /// Has a fiber fork and run `script` in a shell. Returns such as "exit 0" or "signal 9".
    std::string shell(const std::string& script) const;
    /// Sends a request and leaves the reply unread.
    Socket::ptr ask(const std::string& target) const;

    std::string program = BinPath("sylard");

private:
    std::vector<std::string> command(std::vector<std::string> options) const;

    TempDir m_directory;
    std::optional<Subprocess> m_process;
};

/// Runs a program that forks after it has logged, and so with a thread. By default
/// ThreadSanitizer ends the child of such a fork when that starts one.
Outcome RunForkingProgram(std::vector<std::string> arguments);

size_t CountOf(const std::string& text, const std::string& part);
/// What follows the last `prefix` in `text`, up to a blank.
std::string WordAfter(const std::string& text, const std::string& prefix);
/// Reads until the peer closes.
std::string ReadToEnd(const Socket::ptr& socket);
bool Refuses(const Address::ptr& address);

}  // namespace sylar::test
