// Internal.
#pragma once

#include <string_view>

#include "sylar/log/level.h"

namespace sylar::detail {

/// `LogLevel::ToString` with its length, which every line would otherwise count again.
inline std::string_view LevelName(LogLevel::Level level) noexcept {
    static constexpr std::string_view kNames[] = {"UNKNOWN", "DEBUG", "INFO", "WARN",
                                                  "ERROR",   "FATAL", "OFF"};
    return kNames[level >= LogLevel::DEBUG && level <= LogLevel::OFF ? level : LogLevel::UNKNOWN];
}

}  // namespace sylar::detail
