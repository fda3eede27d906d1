#pragma once

#include <cstdint>
#include <functional>

#include "sylar/base/deadline.h"
#include "sylar/http/http_session.h"

namespace sylar::http {

/// One request that has been answered. One that was refused has as much as could be read of it.
struct HttpRecord {
    const HttpRequest& request;
    const HttpResponse& response;
    const HttpSession& session;
    /// The size of the reply's body.
    uint64_t bodySize;
    /// From the end of the request's head until the reply was sent or queued.
    Clock::duration elapsed;
};

/// Runs on the connection's fiber after each reply, so on several threads at once. It may park,
/// which delays that connection. The record lasts for the call.
using HttpObserver = std::function<void(const HttpRecord&)>;

}  // namespace sylar::http
