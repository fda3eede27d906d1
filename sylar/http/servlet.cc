#include "sylar/http/servlet.h"

#include <stdexcept>

#include "sylar/base/spinlock.h"
#include "sylar/http/message_access.h"
#include "sylar/http/route_table.h"
#include "sylar/http/thread_shards.h"

namespace sylar::http {

struct DispatchState {
    detail::RouteTable table;
    Servlet::ptr fallback = std::make_shared<FunctionServlet>(
        [](const HttpRequest::ptr&, const HttpResponse::ptr& response, const HttpSession::ptr&) {
            response->setError(HttpStatus::NOT_FOUND);
            return 0;
        });
    std::vector<std::shared_ptr<const Middleware>> middleware;
};

namespace {

std::string AllowedMethods(uint64_t routed) {
    const auto has = [routed](HttpMethod method) { return routed >> static_cast<int>(method) & 1; };
    std::string names;
    for (int i = 0; i < static_cast<int>(HttpMethod::INVALID_METHOD); ++i) {
        const auto method = static_cast<HttpMethod>(i);
        if (has(method) || method == HttpMethod::OPTIONS ||
            (method == HttpMethod::HEAD && has(HttpMethod::GET))) {
            names.append(names.empty() ? "" : ", ").append(HttpMethodToString(method));
        }
    }
    return names;
}

/// One request on its way through the middleware.
struct DispatchCall {
    int32_t runFrom(size_t index) const {
        if (index < state.middleware.size()) {
            return (*state.middleware[index])(request, response, session,
                                              [this, index] { return runFrom(index + 1); });
        }
        if (match.servlet) return match.servlet->handle(request, response, session);
        if (!match.otherMethods) return state.fallback->handle(request, response, session);
        if (request->getMethod() == HttpMethod::OPTIONS) {
            response->setStatus(HttpStatus::NO_CONTENT);
        } else {
            response->setError(HttpStatus::METHOD_NOT_ALLOWED);
        }
        response->setHeader("Allow", AllowedMethods(match.otherMethods));
        return 0;
    }

    const DispatchState& state;
    detail::RouteTable::Match match;
    const HttpRequest::ptr& request;
    const HttpResponse::ptr& response;
    const HttpSession::ptr& session;
};

void RequireServlet(const Servlet::ptr& servlet) {
    if (!servlet) throw std::invalid_argument("a route needs a servlet");
}

Servlet::ptr ServletOf(FunctionServlet::callback handler) {
    return handler ? std::make_shared<FunctionServlet>(std::move(handler)) : nullptr;
}

}  // namespace

// Requests read an immutable copy of the state, through a handle of their own thread's. A change
// drops the copy and the next request makes a new one, so many changes in a row copy nothing.
class ServletDispatch::Routes {
public:
    using Snapshot = std::shared_ptr<const DispatchState>;

    Snapshot snapshot() {
        Handle& handle = m_handles.local();
        {
            const Spinlock::Lock lock(handle.lock);
            if (SYLAR_LIKELY(handle.snapshot)) return handle.snapshot;
        }
        const Spinlock::Lock lock(m_lock);
        if (!m_published) m_published = std::make_shared<DispatchState>(m_state);
        const Spinlock::Lock handleLock(handle.lock);
        // The handle has a count of its own, which other threads do not touch.
        handle.snapshot = Snapshot(std::make_shared<Snapshot>(m_published), m_published.get());
        return handle.snapshot;
    }

    /// `edit` returns what it took out, so that no servlet is destroyed under the lock.
    template <class Edit>
    auto change(const Edit& edit) {
        Snapshot outdated;
        const Spinlock::Lock lock(m_lock);
        outdated.swap(m_published);
        if (outdated) {
            for (Handle& handle : m_handles) {
                const Spinlock::Lock handleLock(handle.lock);
                handle.snapshot.reset();
            }
        }
        return edit(m_state);
    }

private:
    struct Handle {
        Spinlock lock;
        Snapshot snapshot;  // Guarded by lock. Null, or m_published.
    };

    detail::ThreadShards<Handle> m_handles;
    Spinlock m_lock;  // Guards the rest. Taken before a handle's.
    DispatchState m_state;
    Snapshot m_published;
};

ServletDispatch::ServletDispatch()
    : Servlet("ServletDispatch"), m_routes(std::make_unique<Routes>()) {}

ServletDispatch::~ServletDispatch() = default;

int32_t ServletDispatch::handle(HttpRequest::ptr request, HttpResponse::ptr response,
                                HttpSession::ptr session) {
    const Routes::Snapshot state = m_routes->snapshot();
    const detail::RouteTable::Match match = state->table.find(
        request->getMethod(), request->getPath(), MessageAccess::RouteParams(*request));
    if (SYLAR_LIKELY(match.servlet && state->middleware.empty())) {
        return match.servlet->handle(std::move(request), std::move(response), std::move(session));
    }
    return DispatchCall{*state, match, request, response, session}.runFrom(0);
}

std::optional<uint64_t> ServletDispatch::streamLimit(const HttpRequest& request) const {
    const Routes::Snapshot state = m_routes->snapshot();
    FormFields params;
    const auto match = state->table.find(request.getMethod(), request.getPath(), params);
    if (match.servlet) return match.servlet->streamLimit(request);
    return match.otherMethods ? std::nullopt : state->fallback->streamLimit(request);
}

void ServletDispatch::addServlet(const std::string& path, Servlet::ptr servlet) {
    RequireServlet(servlet);
    m_routes->change([&](DispatchState& state) { return state.table.add({}, path, servlet); });
}

void ServletDispatch::addServlet(const std::string& path, FunctionServlet::callback handler) {
    addServlet(path, ServletOf(std::move(handler)));
}

void ServletDispatch::addServlet(HttpMethod method, const std::string& path, Servlet::ptr servlet) {
    RequireServlet(servlet);
    m_routes->change([&](DispatchState& state) { return state.table.add(method, path, servlet); });
}

void ServletDispatch::addServlet(HttpMethod method, const std::string& path,
                                 FunctionServlet::callback handler) {
    addServlet(method, path, ServletOf(std::move(handler)));
}

void ServletDispatch::addGlobServlet(const std::string& glob, Servlet::ptr servlet) {
    RequireServlet(servlet);
    m_routes->change([&](DispatchState& state) { return state.table.addGlob(glob, servlet); });
}

void ServletDispatch::addGlobServlet(const std::string& glob, FunctionServlet::callback handler) {
    addGlobServlet(glob, ServletOf(std::move(handler)));
}

void ServletDispatch::delServlet(const std::string& path) {
    m_routes->change([&](DispatchState& state) { return state.table.erase(path); });
}

void ServletDispatch::delGlobServlet(const std::string& glob) {
    m_routes->change([&](DispatchState& state) { return state.table.eraseGlob(glob); });
}

Servlet::ptr ServletDispatch::getDefault() const { return m_routes->snapshot()->fallback; }

void ServletDispatch::setDefault(Servlet::ptr servlet) {
    RequireServlet(servlet);
    m_routes->change([&](DispatchState& state) { return std::exchange(state.fallback, servlet); });
}

void ServletDispatch::use(Middleware middleware) {
    if (!middleware) throw std::invalid_argument("the middleware is empty");
    const auto shared = std::make_shared<const Middleware>(std::move(middleware));
    m_routes->change([&](DispatchState& state) { state.middleware.push_back(shared); });
}

}  // namespace sylar::http
