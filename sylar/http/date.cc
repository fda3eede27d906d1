#include "sylar/http/date.h"

#include <fmt/chrono.h>

#include <algorithm>

namespace sylar::http {

std::string FormatHttpDate(std::time_t time) {
    constexpr std::time_t kEndOfYear9999 = 253'402'300'799;
    return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT",
                       fmt::gmtime(std::clamp<std::time_t>(time, 0, kEndOfYear9999)));
}

std::optional<std::time_t> ParseHttpDate(std::string_view text) {
    const std::string terminated(text);
    for (const char* form :
         {"%a, %d %b %Y %H:%M:%S GMT", "%a, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"}) {
        std::tm parts{};
        if (strptime(terminated.c_str(), form, &parts) == terminated.data() + terminated.size()) {
            return timegm(&parts);
        }
    }
    return std::nullopt;
}

}  // namespace sylar::http
