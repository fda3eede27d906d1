// Internal. Takes addresses apart. Nothing here makes a system call.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sylar/net/decimal.h"

namespace sylar::detail {

struct HostAndPort {
    std::string host;  ///< Without brackets.
    std::string port;  ///< A number, a service's name, or empty.
};

/// Splits "host", "host:port", "v6" or "[v6]:port". Empty if the brackets are wrong.
inline std::optional<HostAndPort> SplitHostAndPort(std::string_view text) {
    if (text.starts_with('[')) {
        const size_t end = text.find(']');
        if (end == text.npos) return std::nullopt;
        const std::string_view rest = text.substr(end + 1);
        if (!rest.empty() && !rest.starts_with(':')) return std::nullopt;
        return HostAndPort{std::string(text.substr(1, end - 1)),
                           std::string(rest.substr(rest.empty() ? 0 : 1))};
    }
    const size_t colon = text.find(':');
    if (colon == text.npos || colon != text.rfind(':')) return HostAndPort{std::string(text), ""};
    return HostAndPort{std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

/// The 4 or 16 bytes of an IPv4 or IPv6 address, in network order.
inline std::span<uint8_t> IpBytes(sockaddr& address) {
    if (address.sa_family == AF_INET6) {
        return reinterpret_cast<sockaddr_in6&>(address).sin6_addr.s6_addr;
    }
    return {reinterpret_cast<uint8_t*>(&reinterpret_cast<sockaddr_in&>(address).sin_addr), 4};
}

}  // namespace sylar::detail
