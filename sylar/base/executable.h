#pragma once

#include <string>

namespace sylar {

/// The absolute path of the running program, or "" if the system does not say. Any thread may
/// call it.
std::string GetExecutablePath();

}  // namespace sylar
