#include "sylar/app/launch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "sylar/app/configuration.h"
#include "sylar/app/daemon.h"
#include "sylar/app/detach.h"
#include "sylar/app/env.h"
#include "sylar/app/notice.h"
#include "sylar/app/service_loop.h"
#include "sylar/app/settings.h"
#include "sylar/log/appender.h"
#include "sylar/log/control.h"
#include "sylar/log/logger.h"

namespace sylar {

using namespace detail;

namespace {

bool LogsOnlyToStdout() {
    return std::ranges::all_of(RootLogger()->getAppenders(), [](const LogAppender::ptr& appender) {
        return dynamic_cast<const StdoutLogAppender*>(appender.get()) != nullptr;
    });
}

bool IsToRun(Command command) {
    return command == Command::foreground || command == Command::supervise ||
           command == Command::daemon;
}

}  // namespace

template <class Step>
void Application::Launch::attempt(Step step) try {
    step();
} catch (const UsageError& error) {
    m_exitStatus = 2;
    complain(fmt::format("{}; try --help", error.what()));
} catch (const std::exception& error) {
    m_exitStatus = 1;
    complain(error.what());
}

// A supervisor reports for its child, to the terminal or the log.
void Application::Launch::complain(const std::string& cause) const {
    if (m_supervisor >= 0) return SendNotice(m_supervisor, std::string(notice::kFailure) + cause);
    std::fputs(fmt::format("{}: {}\n", m_program, cause).c_str(), stderr);
}

void Application::Launch::printWarnings(const ConfigReport& report) const {
    if (m_supervisor >= 0) return;
    for (const std::string& warning : report.warnings) complain("warning: " + warning);
}

bool Application::Launch::prepare(int argc, char** argv) {
    m_argc = argc;
    m_argv = argv;
    m_exitStatus = 0;
    attempt([this] {
        if (m_argc > 0) m_program = std::filesystem::path(m_argv[0]).filename();
        ProcessInfoMgr::GetInstance();
        m_inheritance = Inheritance::Take();
        if (m_inheritance.supervised) m_supervisor = m_inheritance.manager.get();
        m_command = ReadCommandLine(m_argc, m_argv);
        if (m_command == Command::version) return fmt::print("sylar {}\n", SYLAR_VERSION);

        const bool stdoutIsForLogs = IsToRun(m_command) && m_command != Command::daemon;
        if (!stdoutIsForLogs) SetStdoutLogging(false);
        m_directory = EnvMgr::GetInstance()->getConfigPath();
        LoadConfiguredModules(m_directory);
        const ConfigReport report = readConfiguration();
        if (!report || !stdoutIsForLogs) printWarnings(report);
        if (!report) throw ConfigError(fmt::to_string(fmt::join(report.errors, "\n")));
        readModuleOptions();

        if (m_command == Command::help) EnvMgr::GetInstance()->printHelp();
        if (m_command == Command::settings) fmt::print("{}", DescribeSettings());
        if (m_command == Command::check) fmt::print("{} is valid\n", m_directory);
        if (IsToRun(m_command)) m_exitStatus.reset();
    });
    return !m_exitStatus;
}

ConfigReport Application::Launch::readConfiguration() {
    if (m_command == Command::help) return {};
    if (!EnvMgr::GetInstance()->has("c") && !std::filesystem::exists(m_directory)) {
        if (m_command == Command::settings) return {};
        throw ConfigError(
            fmt::format("there is no {}; name the configuration with -c", m_directory));
    }
    return m_command == Command::check ? CheckConfiguration(m_directory)
                                       : LoadConfiguration(m_directory);
}

void Application::Launch::readModuleOptions() {
    const std::vector<Module::ptr> modules = ModuleMgr::GetInstance()->all();
    for (const Module::ptr& module : modules) module->onBeforeArgsParse(m_argc, m_argv);
    if (m_command != Command::help) CheckForUnknownOptions();
    if (!IsToRun(m_command)) return;
    for (const Module::ptr& module : modules) module->onAfterArgsParse(m_argc, m_argv);
}

int Application::Launch::run() {
    if (m_exitStatus) return *m_exitStatus;
    attempt([this] {
        if (m_inheritance.supervised || m_command == Command::foreground) {
            m_exitStatus = serve();
        } else {
            m_exitStatus = m_command == Command::daemon ? detach() : supervise({});
        }
    });
    m_pidFile.reset();
    return *m_exitStatus;
}

void Application::Launch::lockPidFile() {
    // Whoever reads the file may send a signal at once.
    CatchServiceSignals();
    const AppSettings& settings = AppSettings::Get();
    const std::string path = settings.workFile(settings.pidFile);
    try {
        if (!path.empty()) m_pidFile.emplace(path);
    } catch (const std::system_error& error) {
        // In the foreground nobody depends on a file that nobody has asked for.
        const bool asked = !settings.workPath->isDefault() || !settings.pidFile->isDefault();
        if (asked || m_command == Command::daemon) throw;
        SYLAR_LOG_WARN(SystemLogger()) << "running without a pid file: " << error.what();
    }
}

void Application::Launch::redirectErrors() const {
    const AppSettings& settings = AppSettings::Get();
    const std::string path = settings.workFile(settings.errorFile);
    if (m_command == Command::daemon && !path.empty()) RedirectStandardError(path);
}

int Application::Launch::serve() {
    if (!m_inheritance.supervised) lockPidFile();
    redirectErrors();
    m_running = &m_service.emplace(m_directory, std::move(m_inheritance));
    return RunService(*m_service,
                      {.onFailure = [this](const std::string& cause) { complain(cause); },
                       .onAbandon = [this] { m_pidFile.reset(); }});
}

int Application::Launch::supervise(const StartedCallback& onStarted) {
    lockPidFile();
    redirectErrors();
    // By the name that started us, which may be a link that points at a new release by now.
    const auto execute = [this](int channel, const std::vector<SharedListener>& listeners) -> int {
        Inheritance::Bequeath(channel, listeners);
        execvp(m_argv[0], m_argv);
        const std::string why = std::generic_category().message(errno);
        SendNotice(channel,
                   fmt::format("{}cannot execute {}: {}", notice::kFailure, m_argv[0], why));
        _exit(1);
    };
    Supervisor supervisor({.body = execute, .upgrades = true, .onStarted = onStarted},
                          std::move(m_inheritance));
    return supervisor.run();
}

int Application::Launch::detach() {
    const std::string status = RunDetached([this](const StartedCallback& onStarted) {
        // This process ends without returning from `run`.
        const std::unique_ptr<Launch, void (*)(Launch*)> removePidFile(
            this, [](Launch* launch) { launch->m_pidFile.reset(); });
        return supervise([&](const std::string& text) {
            onStarted(fmt::format("process {} is {}", getpid(), text));
        });
    });
    fmt::print("{}\n", status);
    if (LogsOnlyToStdout()) {
        complain("warning: -d silences the log on stdout; give root a FileLogAppender");
    }
    return 0;
}

std::shared_ptr<const std::vector<HostedServer>> Application::Launch::servers() const {
    const Service* service = m_running;
    return service ? service->status().servers : nullptr;
}

}  // namespace sylar
