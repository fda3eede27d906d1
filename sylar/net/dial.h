#pragma once

#include <string>
#include <vector>

#include "sylar/net/socket.h"
#include "sylar/net/tls_context.h"

namespace sylar {

struct DialOptions {
    /// One limit over the lookup, every attempt and the handshake. By default the lookup has none,
    /// and each attempt has the setting `tcp.connect.timeout`.
    Timeout timeout{};
    /// A client context, such as `TlsContext::DefaultClient()`, makes the result an SSLSocket.
    TlsContext::ptr tls{};
    /// The name to send and verify, if it is not the host that is dialled.
    std::string serverName{};
};

/// Connects over TCP to "name:port", "1.2.3.4:port" or "[::1]:port", parking meanwhile. It tries
/// each address of a name in turn, and gives each a share of the time, so that one that never
/// answers does not use up the others'. Null on failure, with the cause in errno and `error`.
/// Any thread may call it; outside a fiber it blocks the thread.
Socket::ptr Dial(const std::string& hostAndPort, const DialOptions& options = {},
                 NetError* error = nullptr);

/// The same for addresses that are known already. They may be Unix addresses.
Socket::ptr Dial(const std::vector<Address::ptr>& addresses, const DialOptions& options = {},
                 NetError* error = nullptr);

}  // namespace sylar
