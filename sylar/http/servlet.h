#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sylar/http/http.h"
#include "sylar/http/http_session.h"

namespace sylar::http {

/// Answers requests. A server calls it from many fibers and threads at once.
class Servlet {
public:
    using ptr = std::shared_ptr<Servlet>;

    explicit Servlet(std::string name) : m_name(std::move(name)) {}
    virtual ~Servlet() = default;

    /// Fills in `response`, which starts as an empty 200. It may park. An exception is logged, and
    /// the client gets a bare 500. The server ignores the result.
    virtual int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                           HttpSession::ptr session) = 0;

    /// Asked after the head of a request that has a body. With no answer the server reads the body
    /// into the request first. With a size it leaves a body of up to that size to
    /// `HttpSession::readBody`. It must not throw.
    virtual std::optional<uint64_t> streamLimit(const HttpRequest&) const { return std::nullopt; }

    const std::string& getName() const noexcept { return m_name; }

protected:
    std::string m_name;
};

class FunctionServlet : public Servlet {
public:
    using ptr = std::shared_ptr<FunctionServlet>;
    using callback = std::function<int32_t(HttpRequest::ptr, HttpResponse::ptr, HttpSession::ptr)>;

    explicit FunctionServlet(callback handler)
        : Servlet("FunctionServlet"), m_handler(std::move(handler)) {}

    int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                   HttpSession::ptr session) override {
        return m_handler(std::move(request), std::move(response), std::move(session));
    }

private:
    callback m_handler;
};

/// A handler that reads the request's body itself, with `HttpSession::readBody`.
class StreamingServlet : public FunctionServlet {
public:
    StreamingServlet(uint64_t maxBodySize, callback handler)
        : FunctionServlet(std::move(handler)), m_maxBodySize(maxBodySize) {}

    std::optional<uint64_t> streamLimit(const HttpRequest&) const override { return m_maxBodySize; }

private:
    uint64_t m_maxBodySize;
};

/// Runs the rest of the middleware, and then the servlet.
using Next = std::function<int32_t()>;

/// Runs around a servlet. It calls `next`, or answers by itself.
using Middleware = std::function<int32_t(const HttpRequest::ptr&, const HttpResponse::ptr&,
                                         const HttpSession::ptr&, const Next& next)>;

/// Chooses a servlet by path and method. It tries exact paths, then patterns, then globs in the
/// order in which they were added. If the path matched only for other methods the reply is 405 (or
/// for OPTIONS, 204) with Allow; otherwise the default servlet answers, at first with 404.
///
/// In a pattern a segment "{name}" matches any one segment, and a last segment "{name...}" the rest
/// of the path; `HttpRequest::getParam` has what they matched. From left to right, a literal
/// segment beats "{name}", which beats "{name...}". A route for GET also answers HEAD.
///
/// Any thread may change the routes while the server runs; a request keeps the ones it started
/// with. None of those calls parks. Adding a route again replaces it. A null servlet, or a
/// malformed path or pattern, throws `std::invalid_argument`.
class ServletDispatch : public Servlet {
public:
    using ptr = std::shared_ptr<ServletDispatch>;

    ServletDispatch();
    ~ServletDispatch() override;

    int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                   HttpSession::ptr session) override;
    std::optional<uint64_t> streamLimit(const HttpRequest& request) const override;

    /// An exact path or a pattern, for every method.
    void addServlet(const std::string& path, Servlet::ptr servlet);
    void addServlet(const std::string& path, FunctionServlet::callback handler);

    /// The same for one method.
    void addServlet(HttpMethod method, const std::string& path, Servlet::ptr servlet);
    void addServlet(HttpMethod method, const std::string& path, FunctionServlet::callback handler);

    /// A pattern of fnmatch(3), whose "*" also matches slashes.
    void addGlobServlet(const std::string& glob, Servlet::ptr servlet);
    void addGlobServlet(const std::string& glob, FunctionServlet::callback handler);

    /// Removes the routes of this path or pattern, for all methods.
    void delServlet(const std::string& path);
    void delGlobServlet(const std::string& glob);

    Servlet::ptr getDefault() const;
    void setDefault(Servlet::ptr servlet);

    /// Adds middleware inside all that was added before. It runs for every request, after routing.
    /// To guard part of a site, put another ServletDispatch under a glob and add it to that.
    void use(Middleware middleware);

private:
    class Routes;

    const std::unique_ptr<Routes> m_routes;
};

}  // namespace sylar::http
