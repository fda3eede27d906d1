// Internal. What the one-call requests, the pool and the WebSocket client do alike before sending.
#pragma once

#include "sylar/http/http_client.h"
#include "sylar/net/uri.h"

namespace sylar::http::detail {

/// Null if `uri` is an http or https URI with a host, and otherwise the failure.
HttpResult::ptr CheckUri(const Uri* uri);

/// Adds `headers`, and Basic credentials if `uri` has them and the request has no Authorization.
/// Null, or the failure if a header is not valid.
HttpResult::ptr AddHeaders(HttpRequest& request, const HeaderMap& headers, const Uri& uri);

/// `what` failed with this errno. `otherwise` is the code unless it was a timeout or a
/// cancellation.
HttpResult::ptr FailureOf(int error, HttpResult::Error otherwise, const std::string& what);

std::string Base64(std::string_view bytes);

}  // namespace sylar::http::detail
