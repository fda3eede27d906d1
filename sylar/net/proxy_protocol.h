// Internal. The header in which a proxy passes on a client's addresses: HAProxy's PROXY protocol,
// versions 1 (a line of text) and 2 (binary). Nothing after the header is ever read.
#pragma once

#include <string_view>

#include "sylar/net/socket.h"

namespace sylar::detail {

struct ProxyHeader {
    enum class Status : uint8_t { complete, incomplete, invalid };

    Status status;
    /// The length of a complete header. An incomplete one is at least this long.
    size_t size = 0;
    /// Null where the connection's own addresses apply, as in a proxy's health check.
    Address::ptr source{};
    Address::ptr destination{};
};

/// Parses the header at the start of `input`.
ProxyHeader ParseProxyHeader(std::string_view input);

/// Reads the header, beneath any TLS, and sets the socket's addresses. Fails with EPROTO if the
/// input is no such header, with ECONNRESET if it ends first, and otherwise as `recv` does.
bool ReadProxyHeader(Socket& socket, Deadline deadline);

}  // namespace sylar::detail
