// Internal. Leaves the terminal, without hiding a failed start from whoever gave the command.
#pragma once

#include <functional>
#include <string>

#include "sylar/app/supervisor.h"

namespace sylar::detail {

/// Forks, and runs `body` in a session of its own, with /dev/null for its standard streams. That
/// process exits with what `body` returns. Once `body` has called its argument, this call returns
/// the text that was passed. If it throws or ends first, this call throws `std::runtime_error` with
/// the cause. Only the calling thread lives on in the fork.
std::string RunDetached(const std::function<int(const StartedCallback&)>& body);

}  // namespace sylar::detail
