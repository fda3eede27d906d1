#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace sylar::http {

/// Bounds on one received message. The comments give the replies of a server.
struct MessageLimits {
    /// The first line (414).
    size_t maxLineSize = 8 * 1024;
    /// The whole head, and likewise the trailers (431).
    size_t maxHeaderSize = 32 * 1024;
    /// A body that is kept in memory (413).
    uint64_t maxBodySize = 64 * 1024 * 1024;
    /// The first read of a connection. The buffer grows when reads fill it.
    size_t bufferSize = 4096;
};

/// How slowly a peer may send or take a body. It has `stallTimeout` in hand at first. Waiting for
/// it uses that up, and each `minRate` bytes earn a second back, up to the same amount.
struct PaceLimits {
    std::chrono::milliseconds stallTimeout{30'000};
    /// In bytes a second. With 0, any progress earns back all.
    uint64_t minRate = 1024;
};

struct ServerLimits {
    MessageLimits request{};
    /// For the whole head, from its first byte (408).
    std::chrono::milliseconds headerTimeout{20'000};
    PaceLimits pace{};
};

struct WSLimits {
    /// All fragments of a received message together (close code 1009).
    uint64_t maxMessageSize = 32 * 1024 * 1024;
    /// How slowly the peer may take what is sent.
    PaceLimits pace{};
};

/// The limits that the configuration sets at this moment, under `http.` and `websocket.`. Any
/// thread may call these.
ServerLimits ConfiguredServerLimits() noexcept;
MessageLimits ConfiguredResponseLimits() noexcept;
WSLimits ConfiguredWSLimits() noexcept;

}  // namespace sylar::http
