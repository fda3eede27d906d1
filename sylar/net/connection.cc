#include "sylar/net/connection.h"

#include <system_error>

#include "sylar/base/assertion.h"
#include "sylar/io/iomanager.h"
#include "sylar/net/proxy_protocol.h"
#include "sylar/net/server_engine.h"
#include "sylar/net/ssl_socket.h"

namespace sylar::detail {
namespace {

// Shuts sockets down at the end of its scope, which is after the lock has been released.
class ShutdownList {
public:
    explicit ShutdownList(int how) : m_how(how) {}
    ~ShutdownList() {
        for (const Socket::ptr& socket : m_sockets) socket->shutdown(m_how);
    }

    void add(const Socket::ptr& socket) { m_sockets.push_back(socket); }

private:
    const int m_how;
    std::vector<Socket::ptr> m_sockets;
};

}  // namespace

Connection::Connection(TcpServer::ptr server, ConnectionSet& set, Socket::ptr socket) noexcept
    : m_server(std::move(server)), m_set(set), m_socket(std::move(socket)) {
    m_socket->m_connection = this;
    m_socket->m_counters = set.m_counters;
    ++set.m_size;
    const Spinlock::Lock lock(set.m_lock);
    set.m_connections.pushBack(*this);
}

[[gnu::noinline]] Connection::~Connection() {
    Spinlock::Lock lock(m_set.m_lock);
    setState(State::busy);
    m_set.m_connections.remove(*this);
    m_set.m_expiries.erase({m_filedUnder.when(), this});
    lock.unlock();
    // The descriptor goes first, for the place may be what an acceptor without any waits for.
    m_socket->m_connection = nullptr;
    m_socket = nullptr;
    --m_set.m_size;
    m_server->m_engine->releasePlace();
}

Connection& Connection::Of(const Socket& socket) noexcept {
    SYLAR_ASSERT2(socket.m_connection, "the socket is not in the hands of a TcpServer's handler");
    return *socket.m_connection;
}

[[gnu::noinline]] void Connection::Schedule(std::unique_ptr<Connection> connection) {
    IOManager* workers = connection->m_server->m_ioWorker;
    const int thread = connection->m_set.m_thread;
    workers->schedule([owned = std::move(connection)]() mutable { Run(std::move(owned)); }, thread);
}

// Inlined into one frame: after a system call, each return is mispredicted.
SYLAR_HOT SYLAR_FLATTEN void Connection::onInput() { Run(std::unique_ptr<Connection>(this)); }

void Connection::Run(std::unique_ptr<Connection> connection) {
    if (!connection->enter()) return;
    connection->serve();
    if (connection->m_resumeRequested) Suspend(std::move(connection));
}

// Whether there is anything for a handler to do.
bool Connection::enter() noexcept {
    Spinlock::Lock lock(m_set.m_lock);
    setState(State::busy);
    m_handler = &sylar::Parker::OfTask();
    if (SYLAR_LIKELY(!m_dismissed)) return m_socket->isValid();
    if (m_aborted) return false;
    lock.unlock();
    char first;
    return m_socket->recv(&first, 1, MSG_PEEK, Deadline::Immediate()) > 0;
}

// Reads the PROXY header and shakes hands, if the server has either.
[[gnu::noinline]] bool Connection::greet() {
    const TcpServerOptions& options = m_server->m_options;
    auto* secure = dynamic_cast<SSLSocket*>(m_socket.get());
    m_greeted = true;
    m_secure = secure != nullptr;
    if (!secure && !options.proxyProtocol) return true;

    const Deadline deadline = StandingTimeout(options.handshakeTimeout);
    const bool proxied = !options.proxyProtocol || ReadProxyHeader(*m_socket, deadline);
    if (proxied && (!secure || secure->handshake(deadline))) return true;
    const int cause = errno;
    if (cause == ETIMEDOUT) ++m_set.m_counters->timeouts;
    const NetError error =
        proxied ? NetError::Of(NetError::Step::tls, cause, "TLS", secure->getTlsError())
                : NetError::Of(NetError::Step::connect, cause, "PROXY header");
    m_server->m_engine->noteRefusal(*m_socket, error);
    return false;
}

void Connection::serve() noexcept {
    m_resumeRequested = false;
    try {
        if (m_greeted || greet()) m_server->handleClient(m_socket);
    } catch (...) {
        m_resumeRequested = false;
        m_server->m_engine->noteHandlerError(*m_socket);
        // Without a close_notify, which would pass half a reply off as a whole one.
        m_socket->Socket::close();
    }
}

void Connection::Suspend(std::unique_ptr<Connection> connection) {
    Connection* const self = connection.get();
    Socket& socket = *self->m_socket;
    const bool ready = self->m_secure && socket.hasBufferedInput();
    const Clock::time_point now = CoarseNow();
    const Deadline expiry = self->m_resumeTimeout.deadlineOr(socket.m_recvTimeout, now);

    Spinlock::Lock lock(self->m_set.m_lock);
    self->m_handler = nullptr;
    if (SYLAR_UNLIKELY(ready)) {
        lock.unlock();
        return Schedule(std::move(connection));
    }
    if (SYLAR_UNLIKELY(GetThreadId() != self->m_set.m_thread)) {
        lock.unlock();
        return SuspendAtHome(std::move(connection));
    }
    self->setState(State::suspended);
    self->m_idleSince = now;
    self->m_expiry = expiry;
    const bool earlier = expiry < self->m_filedUnder;
    if (SYLAR_UNLIKELY(earlier)) self->fileUnder(expiry);
    lock.unlock();
    if (SYLAR_UNLIKELY(earlier)) self->m_server->m_engine->sweepBy(expiry);

    // The handler runs on this worker, and so not before this fiber is done.
    const Socket::Use use(socket);
    if (use && self->watch(socket.m_fd)) std::ignore = connection.release();
}

// For a handler that has moved its fiber to another thread.
void Connection::SuspendAtHome(std::unique_ptr<Connection> connection) {
    IOManager* workers = connection->m_server->m_ioWorker;
    const int home = connection->m_set.m_thread;
    workers->schedule([owned = std::move(connection)]() mutable { Suspend(std::move(owned)); },
                      home);
}

void Connection::fileUnder(Deadline expiry) {
    m_set.m_expiries.erase({m_filedUnder.when(), this});
    m_set.m_expiries.emplace(expiry.when(), this);
    m_filedUnder = expiry;
}

void Connection::requestResume(Timeout timeout) noexcept {
    m_resumeRequested = true;
    m_resumeTimeout = timeout;
}

void Connection::setWaiting(bool waiting) noexcept {
    const Clock::time_point now = waiting ? CoarseNow() : Clock::time_point();
    const Spinlock::Lock lock(m_set.m_lock);
    setState(waiting ? State::waiting : State::busy);
    m_idleSince = now;
}

void Connection::setState(State state) noexcept {
    m_set.m_idle += int{state != State::busy} - int{m_state != State::busy};
    m_state = state;
}

void ConnectionSet::addTo(TcpServerStats& stats) const {
    stats.bytesReceived += m_counters->bytesReceived;
    stats.bytesSent += m_counters->bytesSent;
    stats.timeouts += m_counters->timeouts;
    stats.sendBacklog += m_counters->sendBacklog;
    stats.slowClientDrops += m_counters->slowClientDrops;
    const Spinlock::Lock lock(m_lock);
    stats.idleConnections += m_idle;
}

Deadline ConnectionSet::dismissExpired(Clock::time_point now) {
    ShutdownList dismissed(SHUT_RD);
    const Spinlock::Lock lock(m_lock);
    while (!m_expiries.empty() && m_expiries.begin()->first <= now) {
        auto entry = m_expiries.extract(m_expiries.begin());
        Connection& connection = *entry.value().second;
        connection.m_filedUnder = Deadline::Never();
        if (connection.m_state != Connection::State::suspended || connection.m_dismissed) continue;
        if (connection.m_expiry.when() <= now) {
            connection.m_dismissed = true;
            dismissed.add(connection.m_socket);
            ++m_counters->timeouts;
        } else if (!connection.m_expiry.isNever()) {
            connection.m_filedUnder = connection.m_expiry;
            entry.value().first = connection.m_expiry.when();
            m_expiries.insert(std::move(entry));
        }
    }
    return m_expiries.empty() ? Deadline::Never() : m_expiries.begin()->first;
}

void ConnectionSet::dismissIdleSince(Clock::time_point time) {
    ShutdownList dismissed(SHUT_RD);
    const Spinlock::Lock lock(m_lock);
    for (Connection& connection : m_connections) {
        if (connection.m_state == Connection::State::busy || connection.m_idleSince > time)
            continue;
        if (!std::exchange(connection.m_dismissed, true)) dismissed.add(connection.m_socket);
    }
}

void ConnectionSet::abortAll() {
    ShutdownList aborted(SHUT_RDWR);
    const Spinlock::Lock lock(m_lock);
    for (Connection& connection : m_connections) {
        if (std::exchange(connection.m_aborted, true)) continue;
        connection.m_dismissed = true;
        if (connection.m_handler) connection.m_handler->cancel();
        aborted.add(connection.m_socket);
    }
}

}  // namespace sylar::detail
