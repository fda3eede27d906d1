#include "sylar/http/servlet.h"

#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "sylar/base/spinlock.h"
#include "sylar/http/message_access.h"
#include "sylar/http/route_table.h"
#include "sylar/http/thread_shards.h"

namespace sylar::http {

using MiddlewareList = std::vector<std::shared_ptr<const Middleware>>;

struct DispatchState {
    detail::RouteTable table;
    Servlet::ptr fallback = std::make_shared<FunctionServlet>(
        [](const HttpRequest::ptr&, const HttpResponse::ptr& response, const HttpSession::ptr&) {
            response->setError(HttpStatus::NOT_FOUND);
            return 0;
        });
    std::shared_ptr<const MiddlewareList> middleware;  // Null while there is none.
};

/// What serves one request, whatever becomes of the routes meanwhile.
struct DispatchChoice {
    Servlet::ptr servlet;  // Null if the path is routed only for `otherMethods`.
    uint64_t otherMethods;
    std::shared_ptr<const MiddlewareList> middleware;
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
    [[gnu::noinline]] int32_t runFrom(size_t index) const {
        if (choice.middleware && index < choice.middleware->size()) {
            return (*(*choice.middleware)[index])(request, response, session,
                                                  [this, index] { return runFrom(index + 1); });
        }
        if (choice.servlet) return choice.servlet->handle(request, response, session);
        if (request->getMethod() == HttpMethod::OPTIONS) {
            response->setStatus(HttpStatus::NO_CONTENT);
        } else {
            response->setError(HttpStatus::METHOD_NOT_ALLOWED);
        }
        response->setHeader("Allow", AllowedMethods(choice.otherMethods));
        return 0;
    }

    const DispatchChoice& choice;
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

// A request takes the lock of its own thread's shard, and a change takes them all.
class ServletDispatch::Routes {
public:
    DispatchChoice choose(const HttpRequest& request, FormFields& params) {
        Shard& shard = m_shards.local();
        const Spinlock::Lock lock(shard.lock);
        const auto [servlet, otherMethods] =
            m_state.table.find(request.getMethod(), request.getPath(), params);
        return {servlet || !otherMethods ? shard.borrow(servlet ? *servlet : m_state.fallback)
                                         : nullptr,
                otherMethods, m_state.middleware ? shard.borrow(m_state.middleware) : nullptr};
    }

    Servlet::ptr fallback() {
        const Spinlock::Lock lock(m_shards.local().lock);
        return m_state.fallback;
    }

    /// `edit` returns what it took out, so that no servlet is destroyed under the locks.
    template <class Edit>
    auto change(const Edit& edit) {
        std::array<std::unique_lock<Spinlock>, detail::kThreadShards> locks;
        auto* lock = locks.data();
        for (Shard& shard : m_shards) {
            *lock++ = std::unique_lock(shard.lock);
            if (!shard.loans.empty()) shard.loans = Shard::Loans();
        }
        return edit(m_state);
    }

private:
    struct Shard {
        using Loan = std::shared_ptr<const void>;
        using Loans = std::unordered_map<const void*, Loan>;

        /// A copy of `shared` with a count of its own, which other threads do not touch.
        template <class T>
        std::shared_ptr<T> borrow(const std::shared_ptr<T>& shared) {
            const auto loan = loans.find(shared.get());
            return {SYLAR_LIKELY(loan != loans.end()) ? loan->second : takeLoan(shared),
                    shared.get()};
        }

        [[gnu::noinline]] Loan& takeLoan(const Loan& shared) {
            return loans.emplace(shared.get(), std::make_shared<Loan>(shared)).first->second;
        }

        Spinlock lock;
        Loans loans;  // Guarded by lock. Only of what m_state has.
    };

    detail::ThreadShards<Shard> m_shards;
    DispatchState m_state;
};

ServletDispatch::ServletDispatch()
    : Servlet("ServletDispatch"), m_routes(std::make_unique<Routes>()) {}

ServletDispatch::~ServletDispatch() = default;

SYLAR_HOT SYLAR_FLATTEN int32_t ServletDispatch::handle(HttpRequest::ptr request,
                                                        HttpResponse::ptr response,
                                                        HttpSession::ptr session) {
    const DispatchChoice choice = m_routes->choose(*request, MessageAccess::RouteParams(*request));
    if (SYLAR_LIKELY(choice.servlet && !choice.middleware)) {
        return choice.servlet->handle(std::move(request), std::move(response), std::move(session));
    }
    return DispatchCall{choice, request, response, session}.runFrom(0);
}

std::optional<uint64_t> ServletDispatch::streamLimit(const HttpRequest& request) const {
    FormFields params;
    const Servlet::ptr servlet = m_routes->choose(request, params).servlet;
    return servlet ? servlet->streamLimit(request) : std::nullopt;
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
    m_routes->change([&](DispatchState& state) { return state.table.globs().add(glob, servlet); });
}

void ServletDispatch::addGlobServlet(const std::string& glob, FunctionServlet::callback handler) {
    addGlobServlet(glob, ServletOf(std::move(handler)));
}

void ServletDispatch::delServlet(const std::string& path) {
    m_routes->change([&](DispatchState& state) { return state.table.erase(path); });
}

void ServletDispatch::delGlobServlet(const std::string& glob) {
    m_routes->change([&](DispatchState& state) { return state.table.globs().erase(glob); });
}

Servlet::ptr ServletDispatch::getDefault() const { return m_routes->fallback(); }

void ServletDispatch::setDefault(Servlet::ptr servlet) {
    RequireServlet(servlet);
    m_routes->change([&](DispatchState& state) { return std::exchange(state.fallback, servlet); });
}

void ServletDispatch::use(Middleware middleware) {
    if (!middleware) throw std::invalid_argument("the middleware is empty");
    const auto shared = std::make_shared<const Middleware>(std::move(middleware));
    m_routes->change([&](DispatchState& state) {
        MiddlewareList list = state.middleware ? *state.middleware : MiddlewareList();
        list.push_back(shared);
        state.middleware = std::make_shared<const MiddlewareList>(std::move(list));
    });
}

}  // namespace sylar::http
