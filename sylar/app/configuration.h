// Internal. The configuration directory of an Application, as it was read at one moment.
//
// Two things must be known before its files can be judged: the modules, which bring settings and
// server types, and the names of the worker pools. So those keys are read ahead of the others.
#pragma once

#include <string>

#include "sylar/config/load.h"

namespace sylar::detail {

class Configuration {
public:
    /// Reads the files, blocking the thread. What is wrong with them is reported later.
    explicit Configuration(const std::string& directory);

    /// Loads the modules that the files ask for. Throws as `ModuleManager::load` does.
    void loadModules() const;

    /// As `Config::LoadFromConfDir`, but it does not log the report. It is also an error if there
    /// is neither a server nor a module.
    ConfigReport apply() const;

private:
    ConfigLoad m_load;
};

}  // namespace sylar::detail
