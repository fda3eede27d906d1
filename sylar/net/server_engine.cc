#include "sylar/net/server_engine.h"

#include <sys/resource.h>

#include <algorithm>

#include "sylar/base/exception_text.h"
#include "sylar/io/iomanager.h"
#include "sylar/log/manager.h"
#include "sylar/net/acceptor.h"

namespace sylar {
namespace {

using namespace std::chrono_literals;

// Expiries that lie closer together share a sweep. A stopping server sweeps this often.
constexpr auto kSweepInterval = 10ms;
// Clients can cause some warnings at will.
constexpr auto kWarningInterval = 10s;

size_t ConnectionsThatFit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlim_t reserve = std::min(std::max<rlim_t>(limit.rlim_cur / 8, 32), limit.rlim_cur / 2);
    return limit.rlim_cur - reserve;
}

}  // namespace

void TcpServer::Engine::add(detail::Listener::ptr listener) {
    const Spinlock::Lock lock(m_lock);
    m_listeners.push_back(std::move(listener));
}

std::vector<detail::Listener::ptr> TcpServer::Engine::listeners() const {
    const Spinlock::Lock lock(m_lock);
    return m_listeners;
}

TlsContext::ptr TcpServer::Engine::tlsContext() const {
    const Spinlock::Lock lock(m_lock);
    return m_tls;
}

void TcpServer::Engine::setTlsContext(TlsContext::ptr context) {
    const Spinlock::Lock lock(m_lock);
    m_tls.swap(context);
}

bool TcpServer::Engine::fail(NetError error) {
    SYLAR_LOG_ERROR(SystemLogger()) << m_server.m_name << ": " << error;
    const Spinlock::Lock lock(m_lock);
    detail::ReportError(std::move(error), &m_error);
    return false;
}

NetError TcpServer::Engine::error() const {
    const Spinlock::Lock lock(m_lock);
    return m_error;
}

bool TcpServer::Engine::start(Clock::duration idleTimeout) {
    const TcpServer::ptr server = m_server.shared_from_this();
    const std::vector<int> threads = m_server.m_ioWorker->threadIds();
    const size_t limit = m_server.m_options.maxConnections;
    {
        const Spinlock::Lock lock(m_lock);
        if (m_server.m_phase != Phase::setting_up) return !m_server.isDraining();
        for (const int thread : threads) m_sets.emplace_back(thread);
        m_maxConnections = limit > 0 ? limit : ConnectionsThatFit();
        m_idleTimeout = idleTimeout;
        m_acceptors = m_listeners.size();
        m_server.m_phase = Phase::running;
    }
    m_server.m_ioWorker->schedule([server, this] { keep(); }, {.name = "server keeper"});
    for (const detail::Listener::ptr& listener : listeners()) startAcceptors(listener);
    return true;
}

void TcpServer::Engine::startAcceptors(const detail::Listener::ptr& listener) {
    const TcpServer::ptr server = m_server.shared_from_this();
    if (!listener->settings().reusePort) {
        m_server.m_acceptWorker->schedule(
            [server, listener, this] { Acceptor(*this, *listener).run(); }, {.name = "acceptor"});
        return;
    }
    // A worker listens only once it runs, or clients would queue for one that has not started.
    IOManager& workers = *m_server.m_ioWorker;
    const std::vector<int> threads = workers.threadIds();
    const size_t first = workers.isWorkerAvailable(0) ? 0 : 1;
    for (size_t worker = 0; worker < threads.size(); ++worker) {
        const TaskOptions options{.name = "acceptor", .thread = threads[worker]};
        if (worker == first) {
            workers.schedule([server, listener, this] { Acceptor(*this, *listener).run(); },
                             options);
        } else {
            workers.schedule([server, listener, this] { acceptOnTwin(*listener); }, options);
        }
    }
}

void TcpServer::Engine::acceptOnTwin(const detail::Listener& first) {
    if (m_server.isDraining()) return;
    const detail::Listener::ptr twin = first.twin();
    if (!twin) {
        const int cause = errno;
        fail(NetError::Of(NetError::Step::bind, cause,
                          "listen again on " + first.address()->toString()));
        return;
    }
    {
        const Spinlock::Lock lock(m_lock);
        if (m_server.isDraining()) return;
        m_twins.push_back(twin);
        ++m_acceptors;
    }
    Acceptor(*this, *twin).run();
}

bool TcpServer::Engine::stop(Deadline deadline) {
    std::vector<detail::Listener::ptr> listeners;
    Phase before;
    {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        m_stopDeadline = std::min(m_stopDeadline, deadline);
        before = m_server.m_phase.exchange(Phase::draining);
        if (before == Phase::draining) return false;
        listeners = m_listeners;
        listeners.insert(listeners.end(), m_twins.begin(), m_twins.end());
        m_acceptors += listeners.size();
        m_pausedAcceptors.claimAll(woken);
        wakeKeeper(Deadline::Immediate(), woken);
    }
    for (const detail::Listener::ptr& listener : listeners) {
        Acceptor last(*this, *listener);
        if (before == Phase::running && !listener->shared()) last.emptyQueue();
        listener->close();
    }
    if (before == Phase::setting_up) finish();
    return true;
}

void TcpServer::Engine::finish() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    m_finished = true;
    m_joiners.claimAll(woken);
}

Result<> TcpServer::Engine::join(Deadline deadline) {
    Spinlock::Lock lock(m_lock);
    if (m_finished) return {};
    detail::Waiter waiter;
    return m_joiners.wait(waiter, lock, "server to stop", deadline);
}

TcpServerStats TcpServer::Engine::stats() const {
    Spinlock::Lock lock(m_lock);
    TcpServerStats stats = m_stats;
    stats.connections = m_connections;
    const size_t sets = m_sets.size();
    lock.unlock();
    for (size_t i = 0; i < sets; ++i) m_sets[i].addTo(stats);
    return stats;
}

bool TcpServer::Engine::isDrained() const noexcept {
    return m_server.isDraining() && m_connections == 0 && m_acceptors == 0;
}

void TcpServer::Engine::wakeKeeper(Deadline by, detail::WakeList& woken) noexcept {
    if (!(by < m_nextSweep)) return;
    m_nextSweep = by;
    m_keeper.claimAll(woken);
}

[[gnu::noinline]] void TcpServer::Engine::sweepBy(Deadline deadline) noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    wakeKeeper(deadline, woken);
}

void TcpServer::Engine::releasePlace() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    --m_connections;
    m_pausedAcceptors.claimAll(woken);
    if (isDrained()) wakeKeeper(Deadline::Immediate(), woken);
}

void TcpServer::Engine::endAcceptor() noexcept {
    detail::WakeList woken;
    const Spinlock::Lock lock(m_lock);
    --m_acceptors;
    if (isDrained()) wakeKeeper(Deadline::Immediate(), woken);
}

void TcpServer::Engine::keep() {
    for (Spinlock::Lock lock(m_lock); !isDrained(); lock.lock()) {
        if (!m_nextSweep.expired()) {
            detail::Waiter waiter;
            m_keeper.wait(waiter, lock, "next sweep", m_nextSweep, Interruptible::no);
            continue;
        }
        m_nextSweep = Deadline::Never();
        const Deadline stopDeadline = m_stopDeadline;
        lock.unlock();
        sweepBy(sweep(stopDeadline));
    }
    finish();
}

// Returns when the next sweep is due.
Deadline TcpServer::Engine::sweep(Deadline stopDeadline) {
    const Clock::time_point now = Clock::now();
    const bool draining = m_server.isDraining();
    Deadline next = draining ? Deadline::Immediate() : Deadline::Never();
    for (detail::ConnectionSet& set : m_sets) {
        next = std::min(next, set.dismissExpired(now));
        if (!draining) continue;
        set.dismissIdleSince(now - SaturatingDuration(m_server.m_options.idleGrace));
        if (stopDeadline.when() <= now) set.abortAll();
    }
    return std::max(next, Deadline(now + kSweepInterval));
}

void TcpServer::Engine::warn(const std::string& text) {
    Spinlock::Lock lock(m_lock);
    ++m_warningsLeftOut;
    if (!m_nextWarning.expired()) return;
    m_nextWarning = kWarningInterval;
    const uint64_t others = std::exchange(m_warningsLeftOut, 0) - 1;
    lock.unlock();
    SYLAR_LOG_WARN(SystemLogger())
        << m_server.m_name << ": " << text
        << (others > 0 ? " (" + std::to_string(others) + " earlier warnings were left out)" : "");
}

void TcpServer::Engine::noteRefusal(const Socket& socket, const NetError& error) {
    // Health checks connect and leave.
    if (error.code != ECONNRESET) {
        warn("refused " + socket.getRemoteAddress()->toString() + ": " + error.message);
    }
    const Spinlock::Lock lock(m_lock);
    ++m_stats.refusals;
}

[[gnu::cold, gnu::noinline]] void TcpServer::Engine::noteHandlerError(
    const Socket& socket) noexcept {
    const auto what = detail::DescribeException();
    SYLAR_LOG_ERROR(SystemLogger()) << m_server.m_name << ": the handler for "
                                    << *socket.getRemoteAddress() << " threw: " << what;
    const Spinlock::Lock lock(m_lock);
    ++m_stats.handlerErrors;
}

}  // namespace sylar
