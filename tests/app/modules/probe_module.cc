// A module through which tests see into a running service, and make it misbehave.
#include <sys/wait.h>

#include <filesystem>

#include "sylar/sylar.h"

namespace {

using namespace std::chrono_literals;
using namespace sylar;

class PrefixServer : public TcpServer {
public:
    PrefixServer(const ServerWorkers& workers, std::string prefix)
        : TcpServer(workers.process, workers.io, workers.accept), m_prefix(std::move(prefix)) {}

private:
    void handleClient(Socket::ptr client) override {
        client->sendAll(m_prefix + Scheduler::GetThis()->getName());
    }

    const std::string m_prefix;
};

void AwaitFile(const std::string& path) {
    while (!std::filesystem::exists(path) && SleepFor(1ms)) {
    }
}

// Runs the file "script" of the configuration's directory, and says how it ended.
std::string RunScript() {
    const std::string script = EnvMgr::GetInstance()->getConfigPath() + "/script";
    const pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", script.c_str(), nullptr);
        _exit(127);
    }
    int status = 0;
    OffloadBorrowing([&] { waitpid(child, &status, 0); });
    return WIFEXITED(status) ? "exit " + std::to_string(WEXITSTATUS(status))
                             : "signal " + std::to_string(WTERMSIG(status));
}

class Probe : public Module {
public:
    Probe() : Module("probe<b>", "1.0") {
        RegisterServerType("Prefix", [](const ServerConfig& config, const ServerWorkers& workers) {
            return std::make_shared<PrefixServer>(workers, config.args.at("prefix"));
        });
    }

    void onBeforeArgsParse(int, char**) override {
        EnvMgr::GetInstance()->addHelp("colour NAME", "the probe's own option");
        step("onBeforeArgsParse");
    }
    void onAfterArgsParse(int, char**) override { step("onAfterArgsParse"); }
    bool onLoad() override { return step("onLoad"); }
    bool onServerReady() override {
        addRoutes();
        return step("onServerReady");
    }
    bool onServerUp() override { return step("onServerUp"); }
    bool onUnload() override { return step("onUnload"); }

private:
    bool step(const std::string& name) const {
        SYLAR_LOG_INFO(m_log) << "step " << name << (IOManager::GetThis() ? " on a fiber" : "");
        if (name == m_waitAt->getValue()) AwaitFile(EnvMgr::GetInstance()->getConfigPath() + "/go");
        if (name == m_throwAt->getValue()) throw std::runtime_error("the probe throws");
        if (name == m_exitAt->getValue()) _exit(7);
        return name != m_failAt->getValue();
    }

    void addRoutes() {
        const auto server = Application::GetInstance()->getServerById<http::HttpServer>("web");
        if (!server) return;
        const auto route = [&](const std::string& path, auto answer) {
            server->getServletDispatch()->addServlet(
                path, [answer](const auto& request, const auto& response, const auto&) {
                    response->setBody(std::string(answer(request->getParam("with"))));
                    return 0;
                });
        };
        using Text = const std::string&;
        route("/pid", [](Text) { return std::to_string(getpid()); });
        route("/greeting", [this](Text) { return m_greeting->getValue(); });
        route("/colour", [](Text) { return EnvMgr::GetInstance()->get("colour"); });
        route("/pool", [](Text) { return Scheduler::GetThis()->getName(); });
        route("/run", [](Text) { return RunScript(); });
        route("/big", [](Text) { return std::string(32 << 20, 'x'); });
        route("/count", [](Text label) {
            MetricsMgr::GetInstance()->counter("probe_total", "Calls.", {{"label", label}}).add();
            return "";
        });
        route("/debug", [this](Text text) {
            SYLAR_LOG_DEBUG(m_log) << text;
            FlushLogs();
            return "";
        });
        route("/wait", [this](Text file) {
            SYLAR_LOG_INFO(m_log) << "waiting for " << file;
            AwaitFile(file);
            return "waited";
        });
        route("/hang", [this](Text) -> std::string {
            SYLAR_LOG_INFO(m_log) << "holding the worker";
            for (const ThreadBlockingScope blocking;;) SleepFor(1h);
        });
        route("/stop", [](Text) {
            Application::GetInstance()->stop();
            return "stopping";
        });
    }

    using Setting = const ConfigVar<std::string>::ptr;
    const Logger::ptr m_log = SYLAR_LOG_NAME("probe");
    Setting m_greeting = Config::Lookup("probe.greeting", "hello");
    Setting m_failAt = Config::Lookup("probe.fail_at", "");
    Setting m_throwAt = Config::Lookup("probe.throw_at", "");
    Setting m_exitAt = Config::Lookup("probe.exit_at", "");
    Setting m_waitAt = Config::Lookup("probe.wait_at", "");
    Setting m_marked = Config::Lookup("probe.marked", "", "", {.secret = true});
    const ConfigVarBase::ptr m_database =
        Config::Lookup("probe.database", std::map<std::string, std::string>());
};

}  // namespace

SYLAR_MODULE(Probe)
