// The time of day, for showing to people. It can jump, so measure and wait with `sylar::Clock`.
// Any thread may call these.
#pragma once

#include <cstdint>
#include <ctime>
#include <string>

namespace sylar {

/// Milliseconds and microseconds since 1970.
uint64_t GetCurrentMS() noexcept;
uint64_t GetCurrentUS() noexcept;

/// `time` in the local zone, as `strftime` writes it. Empty if that takes 1 MiB.
std::string Time2Str(time_t time = std::time(nullptr),
                     const std::string& format = "%Y-%m-%d %H:%M:%S");

}  // namespace sylar
