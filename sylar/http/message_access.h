// Internal. What the parser, the router and the server may do to a message, and users may not.
#pragma once

#include "sylar/http/request.h"
#include "sylar/http/response.h"

namespace sylar::http {

struct MessageAccess {
    /// For a field that the parser has checked already.
    static void AddField(HttpMessage& message, std::string_view name, std::string_view value) {
        message.getHeaders().addUnchecked(name, value);
    }

    static void SetPaths(HttpRequest& request, std::string decoded, std::string_view raw) {
        request.m_path = std::move(decoded);
        request.m_rawPath = raw;
    }

    static FormFields& RouteParams(HttpRequest& request) noexcept { return request.m_routeParams; }

    static void Recycle(HttpRequest& request) noexcept {
        request.recycle();
        request.m_method = HttpMethod::INVALID_METHOD;
        request.m_path.clear();
        request.m_rawPath.clear();
        request.m_query.clear();
        request.m_routeParams.clear();
    }

    static void Recycle(HttpResponse& response) noexcept {
        response.recycle();
        response.m_status = HttpStatus::OK;
        response.m_reason.clear();
        response.m_file.reset();
    }
};

}  // namespace sylar::http
