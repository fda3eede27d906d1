#include "sylar/log/level.h"

#include "sylar/base/text.h"

namespace sylar {

const char* LogLevel::ToString(Level level) noexcept {
    static constexpr const char* kNames[] = {"DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"};
    return level >= DEBUG && level <= OFF ? kNames[level - DEBUG] : "UNKNOWN";
}

LogLevel::Level LogLevel::FromString(std::string_view name) noexcept {
    for (const Level level : {DEBUG, INFO, WARN, ERROR, FATAL, OFF}) {
        if (EqualsIgnoreCase(name, ToString(level))) return level;
    }
    return EqualsIgnoreCase(name, "warning") ? WARN : UNKNOWN;
}

}  // namespace sylar
