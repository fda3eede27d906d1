// Internal. The settings of the daemon.
#pragma once

#include <chrono>
#include <string>

#include "sylar/config/config.h"

namespace sylar::detail {

struct AppSettings {
    using Text = ConfigVar<std::string>::ptr;
    using Time = ConfigVar<std::chrono::milliseconds>::ptr;

    static const AppSettings& Get();

    /// The path of the file that `name` gives, under `workPath`. Empty if `name` is.
    std::string workFile(const Text& name) const;

    /// In the foreground nobody depends on a pid file that nobody has asked for.
    bool asksForPidFile() const { return !workPath->isDefault() || !pidFile->isDefault(); }

    Text workPath;
    Text pidFile;
    Time drainDelay;
    Time stopTimeout;
    Text errorFile;
    Time startTimeout;
    ConfigVar<std::chrono::seconds>::ptr restartInterval;
    Text modulePath;
    Text adminAddress;
};

}  // namespace sylar::detail
