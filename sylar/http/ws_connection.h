#pragma once

#include <utility>

#include "sylar/http/http_connection.h"
#include "sylar/http/ws_endpoint.h"

namespace sylar::http {

/// The client's end of a WebSocket.
class WSConnection final : public WSEndpoint {
public:
    using ptr = std::shared_ptr<WSConnection>;
    using WSEndpoint::WSEndpoint;

    /// Opens a ws or wss URL (or http or https), parking meanwhile; `timeout` is for this call
    /// only. The connection is null after a failure. To offer subprotocols, list them in the header
    /// Sec-WebSocket-Protocol.
    static std::pair<HttpResult::ptr, ptr> Create(const HttpConnection::Url& url,
                                                  HttpTimeout timeout,
                                                  const HeaderMap& headers = {},
                                                  const HttpClientOptions& options = {},
                                                  const WSLimits& limits = ConfiguredWSLimits());
};

}  // namespace sylar::http
