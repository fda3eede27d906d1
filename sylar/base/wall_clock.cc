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
    // strftime gives 0 both for no text and for too much, so there is always some.
    const std::string neverEmpty = ' ' + format;
    constexpr size_t kMostRoom = size_t{1} << 20;
    for (std::string text(64, 0); text.size() <= kMostRoom; text.resize(4 * text.size())) {
        const size_t size = strftime(text.data(), text.size(), neverEmpty.c_str(), &parts);
        if (size > 0) return text.substr(1, size - 1);
    }
    return {};
}

}  // namespace sylar
