#include "sylar/net/acceptor.h"

#include <system_error>

#include "sylar/io/iomanager.h"
#include "sylar/net/ssl_socket.h"

namespace sylar {
namespace {

constexpr Clock::duration kShortestAcceptPause = std::chrono::milliseconds(5);
constexpr Clock::duration kLongestAcceptPause = std::chrono::milliseconds(250);

// accept reports these for a connection that failed while it was queued. The next may be fine.
bool ConcernsOneConnection(int cause) {
    return cause == ECONNABORTED || cause == EPROTO || cause == ENETDOWN || cause == ENETUNREACH ||
           cause == EHOSTDOWN || cause == EHOSTUNREACH;
}

}  // namespace

void TcpServer::Engine::Acceptor::run() {
    for (Clock::duration pause = kShortestAcceptPause;;) {
        Spinlock::Lock lock(m_engine.m_lock);
        awaitRoom(lock);
        lock.unlock();
        if (m_engine.m_server.isDraining()) return;
        awaitClient();
        if (acceptOne(Deadline::Never())) {
            pause = kShortestAcceptPause;
        } else if (!m_listener.socket()->isValid()) {
            return;
        } else if (!ConcernsOneConnection(errno)) {
            backOff(errno, pause);
            pause = std::min(2 * pause, kLongestAcceptPause);
        }
    }
}

void TcpServer::Engine::Acceptor::emptyQueue() {
    for (int left = std::max(m_listener.settings().backlog, 1); left > 0; --left) {
        if (const Spinlock::Lock lock(m_engine.m_lock); m_engine.isFull()) return;
        if (!acceptOne(Deadline::Immediate()) && !ConcernsOneConnection(errno)) return;
    }
}

// accept builds a whole socket before it finds the queue empty, so looking first costs far less.
void TcpServer::Engine::Acceptor::awaitClient() {
    const Socket& listener = *m_listener.socket();
    if (const Socket::Use use(listener); use) io::Wait(listener.m_fd, POLLIN);
}

// False, with errno, if nothing was taken from the queue.
bool TcpServer::Engine::Acceptor::acceptOne(Deadline deadline) try {
    Socket& listener = *m_listener.socket();
    Socket::Accepted accepted = listener.acceptDescriptor(deadline);
    if (!accepted.fd) return false;
    Socket::ptr socket =
        m_listener.settings().tls
            ? std::make_shared<SSLSocket>(listener, std::move(accepted), m_engine.tlsContext())
            : std::make_shared<Socket>(listener, std::move(accepted));
    socket->setRecvTimeout(m_engine.m_idleTimeout);
    socket->setSendTimeout(m_engine.m_server.m_options.writeTimeout);
    if (!takePlace()) return true;

    std::unique_ptr<detail::Connection> connection(new (std::nothrow) detail::Connection(
        m_engine.m_server.shared_from_this(), chooseSet(), std::move(socket)));
    if (!connection) {
        m_engine.releasePlace();
        throw std::bad_alloc();
    }
    detail::Connection::Schedule(std::move(connection));
    return true;
} catch (const std::bad_alloc&) {
    errno = ENOMEM;
    return false;
}

// Returns, with the lock, once there is room, or there is no point in waiting for it.
void TcpServer::Engine::Acceptor::awaitRoom(Spinlock::Lock& lock) {
    const TcpServer& server = m_engine.m_server;
    if (server.m_options.whenFull == TcpServerOptions::WhenFull::refuse) return;
    const auto mustWait = [&] { return m_engine.isFull() && !server.isDraining(); };
    if (!mustWait()) return;
    ++m_engine.m_stats.acceptPauses;
    lock.unlock();
    m_engine.warn("accepting pauses at the limit of " + std::to_string(m_engine.m_maxConnections) +
                  " connections");
    for (lock.lock(); mustWait(); lock.lock()) {
        detail::Waiter waiter;
        m_engine.m_pausedAcceptors.wait(waiter, lock, "room for a connection", Deadline::Never(),
                                        Interruptible::no);
    }
}

bool TcpServer::Engine::Acceptor::takePlace() {
    Spinlock::Lock lock(m_engine.m_lock);
    awaitRoom(lock);
    ++m_engine.m_stats.accepts;
    if (!m_engine.isFull() || m_engine.m_server.isDraining()) {
        ++m_engine.m_connections;
        return true;
    }
    ++m_engine.m_stats.refusals;
    lock.unlock();
    m_engine.warn("refused a client at the limit of " + std::to_string(m_engine.m_maxConnections) +
                  " connections");
    return false;
}

detail::ConnectionSet& TcpServer::Engine::Acceptor::chooseSet() const {
    const IOManager& workers = *m_engine.m_server.m_ioWorker;
    auto& sets = m_engine.m_sets;
    // On a tie the connection stays here, which wakes no other thread.
    const int own = workers.workerIndex();
    detail::ConnectionSet* best = own >= 0 ? &sets[own] : nullptr;
    if (best && m_listener.settings().reusePort) return *best;
    for (size_t worker = 0; worker < sets.size(); ++worker) {
        if (!workers.isWorkerAvailable(worker)) continue;
        if (!best || sets[worker].size() < best->size()) best = &sets[worker];
    }
    return best ? *best : sets.front();
}

// The listener stays readable while descriptors or memory are short, so waiting for it would spin.
// This waits for one of our connections to end, or for time to pass.
void TcpServer::Engine::Acceptor::backOff(int cause, Clock::duration pause) {
    const bool first = pause == kShortestAcceptPause;
    if (first) {
        m_engine.warn("accepting on " + m_listener.address()->toString() +
                      " pauses: " + std::generic_category().message(cause));
    }
    Spinlock::Lock lock(m_engine.m_lock);
    if (first) ++m_engine.m_stats.acceptPauses;
    if (m_engine.m_server.isDraining()) return;
    detail::Waiter waiter;
    m_engine.m_pausedAcceptors.wait(waiter, lock, "a free descriptor", pause, Interruptible::no);
}

}  // namespace sylar
