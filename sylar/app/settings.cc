#include "sylar/app/settings.h"

#include <filesystem>

#include "sylar/app/listen_address.h"

namespace sylar::detail {
namespace {

using namespace std::chrono_literals;

AppSettings RegisterAppSettings() {
    const auto text = [](const char* name, const char* value, const char* description) {
        return Config::Lookup(name, value, description, {.needsRestart = true});
    };
    return {
        .workPath = text("server.work_path", ".", "the directory of the pid file and error file"),
        .pidFile = text("server.pid_file", "sylar.pid",
                        "the file that holds the process id, and is locked; \"\" for none"),
        .drainDelay = Config::Lookup(
            "server.drain_delay", 0ms,
            "how long a stop goes on accepting while /readyz fails, for a load balancer to notice",
            {.min = 0ms, .max = 24h}),
        .stopTimeout = Config::Lookup<std::chrono::milliseconds>(
            "server.stop_timeout", 10s, "how long a stop then waits for requests under way",
            {.min = 0ms, .max = 24h}),
        .errorFile = text("daemon.error_file", "sylar.err",
                          "under -d, the file for standard error and for a log that has no file; "
                          "\"\" for none"),
        .startTimeout = Config::Lookup<std::chrono::milliseconds>(
            "daemon.start_timeout", 60s, "how long a supervisor waits for its child to be ready",
            {.min = 1ms, .needsRestart = true}),
        .restartInterval = Config::Lookup("daemon.restart_interval", 5s,
                                          "the longest pause before a crashed child is restarted",
                                          {.min = 0s, .max = 24h, .needsRestart = true}),
        .modulePath = text("module.path", "",
                           "a module's .so, or a directory of them; \"\" for \"module\" beside the "
                           "executable"),
        .adminAddress = Config::Lookup("admin.address", "",
                                       "where the admin pages listen, without authentication; \"\" "
                                       "for nowhere",
                                       {.validate = CheckListenAddress, .needsRestart = true}),
    };
}

// The keys are known before any file is loaded.
[[maybe_unused]] const AppSettings& g_appSettings = AppSettings::Get();

}  // namespace

const AppSettings& AppSettings::Get() {
    static const auto* const settings = new AppSettings(RegisterAppSettings());
    return *settings;
}

std::string AppSettings::workFile(const Text& name) const {
    if (name->getValue().empty()) return {};
    namespace fs = std::filesystem;
    return fs::absolute(workPath->isDefault() ? fs::path(name->getValue())
                                              : fs::path(workPath->getValue()) / name->getValue());
}

}  // namespace sylar::detail
