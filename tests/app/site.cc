#include "tests/app/site.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

namespace sylar::test {

using namespace std::chrono_literals;

Site::Site() {
    setServers({"{id: web, address: '127.0.0.1:0'}"});
    write("conf/module.yml", "module.path: " + BinPath("probe_module.so"));
    write("conf/admin.yml", "admin.address: 127.0.0.1:0");
    write("conf/system.yml", "server.work_path: " + path("run"));
    write("conf/log.yml",
          "logs: [{name: root, level: info, formatter: '%m%n', appenders: "
          "[{type: FileLogAppender, file: " +
              path("log/main.log") + "}]}]");
}

Site::~Site() {
    const UniqueFd file(open(path("run/sylar.pid").c_str(), O_RDONLY | O_CLOEXEC));
    const pid_t holder = std::atoi(read("run/sylar.pid").c_str());
    if (file && holder > 1 && flock(file.get(), LOCK_EX | LOCK_NB) != 0) kill(-holder, SIGKILL);
    if (m_process) m_process->signal(SIGKILL);
    if (m_process) m_process->wait();
}

// By renaming, so that a child that is starting never reads half a file.
void Site::write(const std::string& name, const std::string& text) const {
    std::filesystem::rename(m_directory.write(name + ".new", text + '\n'), path(name));
}

void Site::setServers(const std::vector<std::string>& servers) const {
    std::string text = "servers:";
    for (const std::string& server : servers) text += "\n  - " + server;
    write("conf/server.yml", text);
}

std::vector<std::string> Site::command(std::vector<std::string> options) const {
    options.insert(options.begin(), {program, "-c", path("conf")});
    return options;
}

Outcome Site::run(std::vector<std::string> options) const {
    return RunForkingProgram(command(std::move(options)));
}

Subprocess& Site::launch(std::vector<std::string> options, std::vector<std::string> environment) {
    return m_process.emplace(Command{command(std::move(options)), std::move(environment)});
}

Subprocess& Site::start(std::vector<std::string> options) {
    const size_t before = CountOf(log(), "ready: process");
    Subprocess& process = launch(std::move(options));
    WaitUntil([&] { return CountOf(log(), "ready: process") > before || !process.running(); });
    if (!process.running()) throw std::runtime_error("sylard ended: " + process.err());
    return process;
}

void Site::awaitLog(const std::string& text, size_t times) const try {
    WaitUntil([&] { return CountOf(log(), text) >= times; });
} catch (const std::runtime_error&) {
    throw std::runtime_error("\"" + text + "\" never came in:\n" + log() +
                             (m_process ? m_process->err() : ""));
}

void Site::reload() {
    const auto reloads = [this] {
        const std::string metrics = get("/metrics", "admin");
        return std::stoi(WordAfter(metrics, "\nsylar_reloads_total ")) +
               std::stoi(WordAfter(metrics, "\nsylar_failed_reloads_total "));
    };
    const int before = reloads();
    m_process->signal(SIGHUP);
    WaitUntil([&] { return reloads() > before; });
}

Outcome Site::stop() {
    m_process->signal(SIGTERM);
    return m_process->wait();
}

Address::ptr Site::address(const std::string& id) const {
    awaitLog("serving " + id + " on ");
    const std::string url = WordAfter(log(), "serving " + id + " on ");
    if (url.starts_with("unix:")) return std::make_shared<UnixAddress>(url.substr(5));
    return Address::LookupAny(url.substr(url.find("://") + 3));
}

Socket::ptr Site::connect(const std::string& id) const {
    const Address::ptr target = address(id);
    Socket::ptr socket = Socket::CreateTCP(target);
    if (!socket->connect(target, 30s)) throw std::system_error(errno, std::generic_category(), id);
    socket->setRecvTimeout(30s);
    return socket;
}

http::HttpResponse::ptr Site::fetch(const std::string& target, const std::string& id) const {
    const auto result =
        http::HttpConnection::DoGet("http://" + address(id)->toString() + target, 30'000);
    if (!result->response) throw std::runtime_error(target + ": " + result->error);
    return result->response;
}

std::string Site::get(const std::string& target, const std::string& id) const {
    return fetch(target, id)->getBody();
}

std::string Site::shell(const std::string& script) const {
    write("conf/script", script);
    return get("/run");
}

Socket::ptr Site::ask(const std::string& target) const {
    Socket::ptr socket = connect();
    socket->sendAll("GET " + target + " HTTP/1.0\r\n\r\n");
    return socket;
}

Outcome RunForkingProgram(std::vector<std::string> arguments) {
    return Subprocess(Command{std::move(arguments), {"TSAN_OPTIONS=die_after_fork=0"}}).wait();
}

size_t CountOf(const std::string& text, const std::string& part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
    return count;
}

std::string WordAfter(const std::string& text, const std::string& prefix) {
    const size_t found = text.rfind(prefix);
    if (found == text.npos) throw std::runtime_error("no \"" + prefix + "\" in: " + text);
    const size_t start = found + prefix.size();
    return text.substr(start, text.find_first_of(" \n", start) - start);
}

std::string ReadToEnd(const Socket::ptr& socket) {
    std::string text;
    char buffer[16 * 1024];
    for (ssize_t size = 0; (size = socket->recv(buffer, sizeof buffer)) != 0;) {
        if (size < 0) throw std::system_error(errno, std::generic_category(), "after: " + text);
        text.append(buffer, size);
    }
    return text;
}

bool Refuses(const Address::ptr& address) {
    return !Socket::CreateTCP(address)->connect(address, 30s) && errno == ECONNREFUSED;
}

}  // namespace sylar::test
