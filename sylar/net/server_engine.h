// Internal. What runs a TcpServer: a fiber for each listener, which accepts, and one keeper, which
// applies idle timeouts and carries out the stop. Each of them, and each connection, holds the
// server alive. The server has finished once it is draining and has neither an acceptor nor a
// connection; only acceptors make connections, and none starts while it drains.
#pragma once

#include <deque>
#include <vector>

#include "sylar/base/wait_queue.h"
#include "sylar/net/connection.h"
#include "sylar/net/listener.h"
#include "sylar/net/tcp_server.h"

namespace sylar {

class TcpServer::Engine {
public:
    explicit Engine(TcpServer& server) noexcept : m_server(server) {}
    ~Engine() { m_joiners.awaitLeavers(m_lock); }

    void add(detail::Listener::ptr listener);
    std::vector<detail::Listener::ptr> listeners() const;

    TlsContext::ptr tlsContext() const;
    void setTlsContext(TlsContext::ptr context);

    /// Logs and keeps the failure of a set-up call, sets errno, and returns false.
    bool fail(NetError error);
    NetError error() const;

    /// False if the server has been stopped.
    bool start(Clock::duration idleTimeout);
    /// Whether this was the first call.
    bool stop(Deadline deadline);
    Result<> join(Deadline deadline);
    TcpServerStats stats() const;

    /// For connections.
    void releasePlace() noexcept;
    void sweepBy(Deadline deadline) noexcept;
    void noteRefusal(const Socket& socket, const NetError& error);
    /// Called while the handler's exception is being handled.
    void noteHandlerError(const Socket& socket) noexcept;

private:
    class Acceptor;

    void startAcceptors(const detail::Listener::ptr& listener);
    void acceptOnTwin(const detail::Listener& first);
    void endAcceptor() noexcept;
    void keep();
    Deadline sweep(Deadline stopDeadline);
    void finish() noexcept;
    void warn(const std::string& text);

    // Under m_lock.
    bool isFull() const noexcept { return m_connections >= m_maxConnections; }
    bool isDrained() const noexcept;
    void wakeKeeper(Deadline by, detail::WakeList& woken) noexcept;

    TcpServer& m_server;

    // Set by start, before it changes the phase.
    std::deque<detail::ConnectionSet> m_sets;  // By worker.
    size_t m_maxConnections = 0;
    Clock::duration m_idleTimeout{};

    mutable Spinlock m_lock;  // Guards the rest, and changes of the server's phase.
    std::vector<detail::Listener::ptr> m_listeners;
    std::vector<detail::Listener::ptr> m_twins;
    TlsContext::ptr m_tls;
    NetError m_error;
    TcpServerStats m_stats;  // The counters that no ConnectionSet has.
    size_t m_connections = 0;
    size_t m_acceptors = 0;
    bool m_finished = false;
    Deadline m_stopDeadline = Deadline::Never();
    Deadline m_nextSweep = Deadline::Never();
    Deadline m_nextWarning = Deadline::Immediate();
    uint64_t m_warningsLeftOut = 0;
    detail::WaitQueue m_pausedAcceptors;
    detail::WaitQueue m_keeper;
    detail::WaitQueue m_joiners;
};

}  // namespace sylar
