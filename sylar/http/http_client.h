// What the HTTP and WebSocket clients share: results, time limits and options.
#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sylar/base/deadline.h"
#include "sylar/http/http.h"
#include "sylar/http/http_limits.h"
#include "sylar/net/tls_context.h"

namespace sylar::http {

/// How a client's call ended. Any reply from the server, a 404 or 500 too, is `OK`.
struct HttpResult {
    using ptr = std::shared_ptr<HttpResult>;

    enum class Error {
        OK = 0,
        INVALID_URL = 1,
        /// The name could not be resolved.
        INVALID_HOST = 2,
        CONNECT_FAIL = 3,
        /// The connection ended before the reply did.
        SEND_CLOSE_BY_PEER = 4,
        SEND_SOCKET_ERROR = 5,
        TIMEOUT = 6,
        /// The handshake failed, or the server's certificate did not verify.
        TLS_FAIL = 10,
        /// A header or the like cannot be sent as it is.
        INVALID_REQUEST = 11,
        INVALID_RESPONSE = 12,
        RESPONSE_TOO_LARGE = 13,
        CANCELLED = 14,
        /// The server answered, but not by opening a WebSocket. `response` is its reply.
        UPGRADE_REFUSED = 15,
    };

    static ptr Make(Error code, std::string error, HttpResponse::ptr response = nullptr) {
        return std::make_shared<HttpResult>(
            HttpResult{static_cast<int>(code), std::move(response), std::move(error)});
    }

    Error code() const noexcept { return static_cast<Error>(result); }
    bool ok() const noexcept { return result == 0; }
    std::string toString() const {
        return "[HttpResult result=" + std::to_string(result) + " error=" + error +
               " response=" + (response ? response->toString() : "nullptr") + "]";
    }

    /// An `Error`.
    int result = 0;
    HttpResponse::ptr response;
    /// The cause in words, or "ok".
    std::string error;
};

/// The one limit over all of a call: waiting for a pooled connection, lookup, connect, TLS, request
/// and reply. A plain number is milliseconds, of which `uint64_t(-1)` is no limit.
struct HttpTimeout {
    HttpTimeout(Deadline when) noexcept : deadline(when) {}
    template <class Rep, class Period>
    HttpTimeout(std::chrono::duration<Rep, Period> span) noexcept : deadline(span) {}
    template <std::integral Count>
    HttpTimeout(Count milliseconds) noexcept
        : deadline(Milliseconds(static_cast<uint64_t>(milliseconds))) {}

    Deadline deadline;
};

using HeaderMap = std::map<std::string, std::string>;

struct HttpClientOptions {
    /// For https and wss. By default the server must verify against the system's authorities.
    TlsContext::ptr tls{};
    /// By default, the settings under `http.response`.
    std::optional<MessageLimits> limits{};
};

}  // namespace sylar::http
