#pragma once

#include <string_view>

namespace sylar {

/// How much a line matters. Any thread may call these.
struct LogLevel {
    /// `UNKNOWN` stands for "not set", and `OFF` is a threshold that no line passes.
    enum Level { UNKNOWN = 0, DEBUG, INFO, WARN, ERROR, FATAL, OFF };

    static const char* ToString(Level level) noexcept;

    /// Reads a name in any letter case, or "warning". Anything else gives `UNKNOWN`.
    static Level FromString(std::string_view name) noexcept;
};

}  // namespace sylar
