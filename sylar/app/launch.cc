#include "sylar/app/launch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "sylar/app/concerning.h"
#include "sylar/app/daemon.h"
#include "sylar/app/detach.h"
#include "sylar/app/env.h"
#include "sylar/app/notice.h"
#include "sylar/app/pid_file.h"
#include "sylar/app/service_loop.h"
#include "sylar/app/settings.h"
#include "sylar/app/settings_page.h"
#include "sylar/app/standard_streams.h"
#include "sylar/app/start_check.h"
#include "sylar/log/control.h"
#include "sylar/log/logger.h"

namespace sylar {

using namespace detail;

namespace {

bool IsToRun(Command command) {
    return command == Command::foreground || command == Command::supervise ||
           command == Command::daemon;
}

// Null if there is to be none.
std::unique_ptr<PidFile> LockPidFile(Command command) {
    // Whoever reads the file may send a signal at once.
    CatchServiceSignals();
    const AppSettings& settings = AppSettings::Get();
    const std::string path = settings.workFile(settings.pidFile);
    try {
        if (!path.empty()) return std::make_unique<PidFile>(path);
    } catch (const std::system_error& error) {
        if (settings.asksForPidFile() || command == Command::daemon) throw;
        SYLAR_LOG_WARN(SystemLogger()) << "running without a pid file: " << error.what();
    }
    return nullptr;
}

std::string ErrorFilePath() {
    const AppSettings& settings = AppSettings::Get();
    return settings.workFile(settings.errorFile);
}

void OpenErrorFile(Command command) {
    if (command == Command::daemon && !ErrorFilePath().empty()) SetErrorFile(ErrorFilePath());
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

// On stderr, where no log level hides them. The process that serves logs them too.
void Application::Launch::warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        if (m_supervisor < 0) complain("warning: " + warning);
        m_warnings.push_back(warning);
    }
}

bool Application::Launch::prepare(int argc, char** argv) {
    m_argc = argc;
    m_argv = argv;
    m_exitStatus = 0;
    attempt([this] {
        if (m_argc > 0) m_program = std::filesystem::path(m_argv[0]).filename();
        ProcessInfoMgr::GetInstance();
        OpenMissingStandardStreams();
        m_inheritance = Inheritance::Take();
        if (m_inheritance.supervised) m_supervisor = m_inheritance.manager.get();
        m_command = ReadCommandLine(m_argc, m_argv);
        if (m_command == Command::version) return fmt::print("sylar {}\n", SYLAR_VERSION);

        if (!IsToRun(m_command) || m_command == Command::daemon) SetStdoutLogging(false);
        m_directory = EnvMgr::GetInstance()->getConfigPath();
        const Configuration configuration(m_directory);
        configuration.loadModules();
        const ConfigReport report = take(configuration);
        warn(report.warnings);
        if (!report) throw ConfigError(fmt::to_string(fmt::join(report.errors, "\n")));
        readModuleOptions();

        if (m_command == Command::help) EnvMgr::GetInstance()->printHelp();
        if (m_command == Command::settings) fmt::print("{}", DescribeSettings());
        if (m_command == Command::check) {
            warn(CheckStart(EnvMgr::GetInstance()->has("d")));
            fmt::print("{} is valid\n", m_directory);
        }
        if (IsToRun(m_command)) m_exitStatus.reset();
    });
    return !m_exitStatus;
}

ConfigReport Application::Launch::take(const Configuration& configuration) const {
    if (m_command == Command::help) return {};
    if (!EnvMgr::GetInstance()->has("c") && !std::filesystem::exists(m_directory)) {
        if (m_command == Command::settings) return {};
        throw ConfigError(
            fmt::format("there is no {}; name the configuration with -c", m_directory));
    }
    // Showing the settings must not create the log's files, perhaps with the wrong owner.
    if (m_command == Command::settings) Config::LookupBase("logs")->clearListener();
    // A check needs the values, and none of their effects.
    if (m_command == Command::check) Config::Visit(&ConfigVarBase::clearListener);
    return configuration.apply();
}

void Application::Launch::readModuleOptions() {
    const auto takeStep = [this](void (Module::*step)(int, char**), std::string_view name) {
        for (const Module::ptr& module : ModuleMgr::GetInstance()->all()) {
            Concerning(fmt::format("module {}: {}", module->getName(), name),
                       [&] { (*module.*step)(m_argc, m_argv); });
        }
    };
    takeStep(&Module::onBeforeArgsParse, "onBeforeArgsParse");
    if (m_command != Command::help) warn(CheckForUnknownOptions());
    if (IsToRun(m_command)) takeStep(&Module::onAfterArgsParse, "onAfterArgsParse");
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
    return *m_exitStatus;
}

int Application::Launch::serve() {
    auto pidFile = m_inheritance.supervised ? nullptr : LockPidFile(m_command);
    OpenErrorFile(m_command);
    // A log on stdout would only repeat what stderr has just said.
    if (m_inheritance.supervised || !LogsOnlyToStdout()) {
        for (const std::string& warning : m_warnings) SYLAR_LOG_WARN(SystemLogger()) << warning;
    }
    m_running = &m_service.emplace(m_directory, std::move(m_inheritance));
    return RunService(*m_service,
                      {.onFailure = [this](const std::string& cause) { complain(cause); },
                       .onAbandon = [&] { pidFile.reset(); }});
}

int Application::Launch::supervise(const StartedCallback& onStarted) {
    const auto pidFile = LockPidFile(m_command);
    OpenErrorFile(m_command);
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
        return supervise([&](const std::string& text) {
            onStarted(fmt::format("process {} is {}", getpid(), text));
        });
    });
    fmt::print("{}\n", status);
    if (LogsOnlyToStdout() && !ErrorFilePath().empty()) {
        fmt::print("its log is in {}\n", ErrorFilePath());
    }
    return 0;
}

std::shared_ptr<const std::vector<HostedServer>> Application::Launch::servers() const {
    const Service* service = m_running;
    return service ? service->status().servers : nullptr;
}

}  // namespace sylar
