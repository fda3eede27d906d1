// Internal. How hooks that are linked but cannot take effect get that said.
#pragma once

#include <atomic>

namespace sylar::detail {

/// Set while the hooks are loaded: a function that another object's definition hides, or null.
extern std::atomic<const char*> g_hiddenHook;

/// Logs the fault and its cure, if there is one. For the start of an IOManager.
void ReportHookFault();

}  // namespace sylar::detail
