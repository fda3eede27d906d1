#pragma once

#include "sylar/http/ws_endpoint.h"

namespace sylar::http {

/// The server's end of a WebSocket. It may be kept after it has closed; sending then fails.
class WSSession final : public WSEndpoint {
public:
    using ptr = std::shared_ptr<WSSession>;
    using WSEndpoint::WSEndpoint;
};

}  // namespace sylar::http
