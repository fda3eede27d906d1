// Internal. The configuration directory of an Application.
//
// Two things must be known before its files can be judged: the modules, which bring settings and
// server types, and the names of the worker pools. So those keys are read ahead of the others.
#pragma once

#include <string>

#include "sylar/config/config.h"

namespace sylar::detail {

/// Loads the modules that the directory asks for. Throws as `ModuleManager::load` does.
void LoadConfiguredModules(const std::string& directory);

/// As `Config::CheckConfDir`. It is also an error if there is neither a server nor a module.
ConfigReport CheckConfiguration(const std::string& directory);

/// Loads the directory if it passes that check. It logs warnings, and leaves errors to the caller.
ConfigReport LoadConfiguration(const std::string& directory);

}  // namespace sylar::detail
