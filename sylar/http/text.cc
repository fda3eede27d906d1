#include "sylar/http/text.h"

namespace sylar::http::detail {

std::string Quoted(std::string_view text) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string quoted = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte >= ' ' && byte < 0x7f && c != '"' && c != '\\') {
            quoted += c;
        } else {
            quoted += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
        }
    }
    quoted += '"';
    return quoted;
}

}  // namespace sylar::http::detail
