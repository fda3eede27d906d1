#pragma once

#include <sys/socket.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "sylar/base/deadline.h"

namespace sylar {

/// How a TcpServer behaves. A limit of time that is zero or less is no limit, unless it says
/// otherwise.
struct TcpServerOptions {
    enum class Placement : uint8_t {
        /// One acceptor for each address hands a connection to the worker that has the fewest.
        by_load,
        /// Each worker listens and accepts for itself, with SO_REUSEPORT, and the kernel picks.
        /// Unix addresses and adopted listeners are still placed by load.
        reuse_port,
    };

    enum class WhenFull : uint8_t {
        /// Stop accepting, so that clients wait in the kernel's backlog.
        pause,
        /// Accept and close at once, so that clients can try elsewhere.
        refuse,
    };

    Placement placement = Placement::by_load;
    int backlog = SOMAXCONN;

    /// 0 takes the process's limit on descriptors, less an eighth (at least 32) for other uses.
    size_t maxConnections = 0;
    WhenFull whenFull = WhenFull::pause;

    /// How long a client may stay silent: each socket's receive timeout. By default it is the
    /// setting `tcp_server.read_timeout`.
    std::optional<Clock::duration> idleTimeout{};
    /// How long a client may take nothing: each socket's send timeout.
    Clock::duration writeTimeout = std::chrono::seconds(60);
    /// The time for the PROXY header and the TLS handshake together.
    Clock::duration handshakeTimeout = std::chrono::seconds(10);

    /// How long `stop()` lets handlers run before it cancels them.
    Clock::duration stopTimeout = std::chrono::seconds(10);
    /// While stopping, an idle connection is closed once it has been idle this long, and with zero
    /// at once. Closing a busy client's connection between two requests would lose the second.
    Clock::duration idleGrace = std::chrono::milliseconds(500);

    /// Requires a PROXY protocol header, version 1 or 2, before anything else, and takes the
    /// socket's addresses from it. Whoever can connect is believed: let only the proxy do so.
    bool proxyProtocol = false;
};

/// A TcpServer's counters. The first three are levels, and the others only grow.
struct TcpServerStats {
    uint64_t connections = 0;
    /// Connections that are waiting in `resumeWhenReadable` or in an `IdleScope`.
    uint64_t idleConnections = 0;
    /// Bytes that wait in the SendQueues of its sockets.
    uint64_t sendBacklog = 0;

    uint64_t accepts = 0;
    /// Connections closed before they reached a handler: for the limit, or for a bad or missing
    /// PROXY header or TLS handshake.
    uint64_t refusals = 0;
    /// How often accepting paused, at the limit or for lack of descriptors or memory.
    uint64_t acceptPauses = 0;
    /// Expiries of the idle, write and handshake timeouts.
    uint64_t timeouts = 0;
    /// Handlers that ended with an exception.
    uint64_t handlerErrors = 0;
    /// Clients that a SendQueue dropped for being slow.
    uint64_t slowClientDrops = 0;
    /// Bytes on the wire, so with TLS they are the encrypted ones.
    uint64_t bytesReceived = 0;
    uint64_t bytesSent = 0;
};

}  // namespace sylar
