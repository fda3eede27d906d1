// Routes whose replies show all that the server decoded, for the split test and the fuzzer.
#pragma once

#include <stdexcept>
#include <string>

#include "sylar/http/conditions.h"
#include "sylar/http/servlet.h"
#include "sylar/net/uri.h"

namespace sylar::test {

inline std::string DescribeRequest(const http::HttpRequest& request) {
    std::string text = std::string(HttpMethodToString(request.getMethod())) + ' ' +
                       request.getPath() + ' ' + request.getTarget() + '\n';
    for (const auto [name, value] : request.getHeaders()) {
        text.append(name).append("=").append(value).append("\n");
    }
    text += http::EncodeForm(request.getParams()) + '\n';
    text += http::EncodeForm(request.getCookies()) + '\n';
    text += request.getParam("a") + request.getCookie("a") + '\n';
    const http::Selection selection = SelectContent(request, {"\"tag\"", 784111777, 1000});
    text += std::to_string(ToCode(selection.status)) + ' ' + std::to_string(selection.offset) +
            ' ' + std::to_string(selection.size) + '\n';
    if (selection.offset + selection.size > 1000) std::abort();
    return PercentEncode(text + request.getBody(), " /=&\n");
}

inline void AddMirrorRoutes(http::ServletDispatch& routes, uint64_t streamLimit) {
    const auto mirror = [](const auto& request, const auto& response, const auto&) {
        response->setBody(DescribeRequest(*request));
        return 0;
    };
    // Answers in pieces of a fixed size, however the body arrived.
    const auto pipe = [](const auto&, const auto&, const auto& session) {
        for (ssize_t count = 1; count > 0;) {
            char piece[7];
            size_t size = 0;
            while (size < sizeof piece &&
                   (count = session->readBody(piece + size, sizeof piece - size)) > 0) {
                size += count;
            }
            if (!session->write(PercentEncode({piece, size}))) break;
        }
        return 0;
    };
    routes.setDefault(std::make_shared<http::FunctionServlet>(mirror));
    routes.addServlet(http::HttpMethod::GET, "/u/{a}/{rest...}", mirror);
    routes.addServlet("/pipe", std::make_shared<http::StreamingServlet>(streamLimit, pipe));
    routes.addServlet("/ignore", std::make_shared<http::StreamingServlet>(streamLimit, mirror));
    routes.addGlobServlet("/t?row*", [](const auto&, const auto&, const auto&) -> int32_t {
        throw std::runtime_error("secret");
    });
}

}  // namespace sylar::test
