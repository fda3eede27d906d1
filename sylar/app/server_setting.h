// Internal. The setting `servers`.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sylar/app/server_config.h"

namespace sylar::detail {

/// The pool of servers that name none, and of the modules' steps.
inline constexpr char kMainPool[] = "main";

/// The present value, with every id filled in.
std::vector<ServerConfig> ConfiguredServers();

/// Gives the pools that servers may name from now on. One load sets both `workers` and `servers`,
/// so its caller looks ahead. Until the first call, any name passes.
void ExpectWorkerPools(std::set<std::string> names);

}  // namespace sylar::detail
