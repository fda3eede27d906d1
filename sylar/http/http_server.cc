#include "sylar/http/http_server.h"

#include <list>
#include <stdexcept>

#include "sylar/base/exception_text.h"
#include "sylar/http/server_connection.h"
#include "sylar/http/socket_transport.h"
#include "sylar/io/iomanager.h"
#include "sylar/log/logger.h"
#include "sylar/net/ssl_socket.h"

namespace sylar::http {
namespace {

using ServeOutcome = detail::ServerConnection::Outcome;

/// The ServerConnections that a worker is not using. The most recent comes first, so a worker whose
/// handlers do not park serves everybody from the same warm memory.
class SpareConnections {
public:
    using Item = std::unique_ptr<detail::ServerConnection>;

    static Item Take() {
        std::vector<Item>* spares = OfThisThread();
        if (SYLAR_UNLIKELY(!spares || spares->empty())) return Make();
        Item connection = std::move(spares->back());
        spares->pop_back();
        return connection;
    }

    /// Not for one that an exception has left in the middle of a request.
    static void Keep(Item connection) {
        std::vector<Item>* spares = OfThisThread();
        if (spares && spares->size() < kMostSpares) spares->push_back(std::move(connection));
    }

private:
    static constexpr size_t kMostSpares = 64;

    [[gnu::noinline]] static Item Make() { return std::make_unique<detail::ServerConnection>(); }

    /// Null once the thread is ending: a static IOManager works on in its destructor.
    static std::vector<Item>* OfThisThread() {
        thread_local bool ended = false;
        struct Owner {
            ~Owner() { ended = true; }
            std::vector<Item> spares;
        };
        if (ended) return nullptr;
        thread_local Owner owner;
        return &owner.spares;
    }
};

}  // namespace

/// The server as its connections see it.
class HttpServer::Host final : public detail::Service, public Servlet {
public:
    explicit Host(HttpServer& server) : Servlet("HttpServer"), m_server(server) {}

    int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                   HttpSession::ptr session) override {
        return onWorker([&] {
            return m_server.m_dispatch->handle(std::move(request), std::move(response),
                                               std::move(session));
        });
    }

    std::optional<uint64_t> streamLimit(const HttpRequest& request) const override {
        return m_server.m_dispatch->streamLimit(request);
    }

    bool draining() const override { return m_server.isDraining(); }

    void observe(const HttpRecord& record) override {
        for (const HttpObserver& observer : m_server.m_observers) {
            try {
                observer(record);
            } catch (...) {
                handlerFailed(record.request, std::string("an observer threw: ") +
                                                  sylar::detail::DescribeException());
            }
        }
    }

    void handlerFailed(const HttpRequest& request, std::string_view what) override {
        SYLAR_LOG_ERROR(SystemLogger())
            << m_server.getName() << ": " << HttpMethodToString(request.getMethod()) << ' '
            << detail::Quoted(request.getPath()) << " failed: " << what;
    }

    [[gnu::noinline]] void runProtocol(SpareConnections::Item connection,
                                       const Socket::ptr& client) {
        auto upgrade = connection->takeUpgrade();
        SpareConnections::Keep(std::move(connection));
        const Subscription subscription(*this);
        const auto onDrain = [&](std::function<void()> handler) {
            subscription.set(std::move(handler));
        };
        onWorker([&] { upgrade.first({client, std::move(upgrade.second), onDrain}); });
        client->close();
    }

    void notifyProtocols() {
        std::vector<std::function<void()>> handlers;
        {
            const Spinlock::Lock lock(m_lock);
            for (std::function<void()>& handler : m_drainHandlers) {
                if (handler) handlers.push_back(std::exchange(handler, nullptr));
            }
        }
        for (auto& handler : handlers) m_server.m_ioWorker->schedule(std::move(handler));
    }

private:
    /// One upgraded connection's place among the drain handlers.
    class Subscription {
    public:
        explicit Subscription(Host& host) : m_host(host) {
            const Spinlock::Lock lock(m_host.m_lock);
            m_place = m_host.m_drainHandlers.emplace(m_host.m_drainHandlers.end());
        }

        ~Subscription() {
            std::function<void()> unused;
            const Spinlock::Lock lock(m_host.m_lock);
            unused.swap(*m_place);
            m_host.m_drainHandlers.erase(m_place);
        }

        void set(std::function<void()> handler) const {
            {
                const Spinlock::Lock lock(m_host.m_lock);
                handler.swap(*m_place);
            }
            if (m_host.draining()) m_host.notifyProtocols();
        }

    private:
        Host& m_host;
        std::list<std::function<void()>>::iterator m_place;
    };

    template <class Work>
    std::invoke_result_t<Work> onWorker(const Work& work) {
        if (SYLAR_LIKELY(m_server.m_worker == m_server.m_ioWorker)) return work();
        const SchedulerSwitcher switcher(m_server.m_worker);
        return work();
    }

    HttpServer& m_server;
    Spinlock m_lock;
    std::list<std::function<void()>> m_drainHandlers;  // Guarded by m_lock.
};

HttpServer::HttpServer(bool keepAlive, IOManager* worker, IOManager* ioWorker,
                       IOManager* acceptWorker)
    : TcpServer(worker, ioWorker, acceptWorker),
      m_keepAlive(keepAlive),
      m_host(std::make_unique<Host>(*this)) {
    m_type = "http";
}

HttpServer::~HttpServer() = default;

void HttpServer::setServletDispatch(ServletDispatch::ptr dispatch) {
    if (!dispatch) throw std::invalid_argument("a server needs a ServletDispatch");
    m_dispatch = std::move(dispatch);
}

void HttpServer::setName(const std::string& name) {
    TcpServer::setName(name);
    m_serverField = detail::IsFieldText(name) ? name : detail::Quoted(name);
}

SYLAR_HOT SYLAR_FLATTEN void HttpServer::handleClient(Socket::ptr client) {
    Servlet& servlet = m_worker == m_ioWorker ? static_cast<Servlet&>(*m_dispatch) : *m_host;
    const detail::ServeOptions options{*m_host,       servlet,     getLimits(),
                                       m_serverField, m_keepAlive, !m_observers.empty()};
    detail::SocketTransport transport(std::move(client));
    const Socket::ptr& socket = transport.socket();
    SpareConnections::Item connection = SpareConnections::Take();
    const ServeOutcome outcome = connection->serve(transport, options);
    if (SYLAR_UNLIKELY(outcome == ServeOutcome::upgraded)) {
        return m_host->runProtocol(std::move(connection), socket);
    }
    SpareConnections::Keep(std::move(connection));
    if (SYLAR_LIKELY(outcome == ServeOutcome::idle)) return resumeWhenReadable(socket);
    if (outcome == ServeOutcome::timed_out) CountTimeout(socket);
    if (outcome == ServeOutcome::silent) awaitRequest(socket, options.limits.headerTimeout);
}

// For a client that has connected and not spoken, which gets no longer than for a head.
[[gnu::noinline]] void HttpServer::awaitRequest(const Socket::ptr& client,
                                                Clock::duration headerTimeout) {
    const Clock::duration idleTimeout = StandingTimeout(Milliseconds(getRecvTimeout()));
    const Deadline deadline = std::min(headerTimeout, idleTimeout);
    // Each byte of an unfinished TLS record would resume the connection, and renew its time.
    if (dynamic_cast<const SSLSocket*>(client.get())) {
        const IdleScope idle(client);
        char first = 0;
        if (const ssize_t count = client->recv(&first, 1, MSG_PEEK, deadline); count <= 0) {
            if (count < 0 && errno == ETIMEDOUT) CountTimeout(client);
            return;
        }
    }
    resumeWhenReadable(client, deadline);
}

void HttpServer::onDrain() { m_host->notifyProtocols(); }

}  // namespace sylar::http
