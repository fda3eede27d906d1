#include "sylar/base/wall_clock.h"

#include <chrono>

namespace sylar {

uint64_t GetCurrentMS() noexcept { return GetCurrentUS() / 1000; }

uint64_t GetCurrentUS() noexcept {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string Time2Str(time_t time, const std::string& format) {
    tm parts{};
    localtime_r(&time, &parts);
    char text[256];
    return {text, strftime(text, sizeof text, format.c_str(), &parts)};
}

}  // namespace sylar
