// Internal. What `-t` checks beyond the load of the configuration.
#pragma once

#include <string>
#include <vector>

namespace sylar::detail {

/// Throws what a start with the present settings would throw, as far as that can be known
/// without creating a file or listening. A service that is running already is no obstacle.
/// Returns warnings, of what fails only in some ways of starting. `daemon` says that it is `-d`.
std::vector<std::string> CheckStart(bool daemon);

}  // namespace sylar::detail
