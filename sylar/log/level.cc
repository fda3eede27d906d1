#include "sylar/log/level.h"

#include "sylar/base/text.h"
#include "sylar/log/level_name.h"

namespace sylar {

const char* LogLevel::ToString(Level level) noexcept { return detail::LevelName(level).data(); }

LogLevel::Level LogLevel::FromString(std::string_view name) noexcept {
    for (const Level level : {DEBUG, INFO, WARN, ERROR, FATAL, OFF}) {
        if (EqualsIgnoreCase(name, ToString(level))) return level;
    }
    return EqualsIgnoreCase(name, "warning") ? WARN : UNKNOWN;
}

}  // namespace sylar
