// Internal. The options of an Application.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace sylar::detail {

enum class Command : uint8_t { help, version, check, settings, foreground, supervise, daemon };

/// A command line that makes no sense.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Fills the `Env`, and returns what the options ask for. Throws `UsageError`.
Command ReadCommandLine(int argc, char** argv);

/// Throws `UsageError` for an option that nobody has described. With modules, which may read one
/// all the same, it returns a warning for each instead.
std::vector<std::string> CheckForUnknownOptions();

}  // namespace sylar::detail
