#include "sylar/net/tcp_server.h"

#include <algorithm>

#include "sylar/config/config.h"
#include "sylar/io/iomanager.h"
#include "sylar/log/manager.h"
#include "sylar/net/server_engine.h"

namespace sylar {
namespace {

const auto g_readTimeout = Config::Lookup<uint64_t>(
    "tcp_server.read_timeout", 120000,
    "Milliseconds that a client may stay silent, for servers without a timeout; 0 is no limit");

Clock::duration IdleTimeoutOf(const TcpServerOptions& options) {
    return StandingTimeout(options.idleTimeout.value_or(Milliseconds(g_readTimeout->getValue())));
}

NetError SetUpError(const std::string& action, std::string_view reason) {
    return NetError::Of(NetError::Step::bind, EINVAL, action, reason);
}

// "[::]" serves IPv4 too, unless its port is also wanted for an IPv4 address.
bool SharesPortWithIPv4(const Address::ptr& address, const std::vector<Address::ptr>& others) {
    const auto* v6 = dynamic_cast<const IPv6Address*>(address.get());
    return v6 && std::ranges::any_of(others, [&](const Address::ptr& other) {
               const auto* v4 = dynamic_cast<const IPv4Address*>(other.get());
               return v4 && v4->getPort() == v6->getPort();
           });
}

}  // namespace

TcpServer::TcpServer(IOManager* worker, IOManager* ioWorker, IOManager* acceptWorker)
    : m_worker(worker ? worker : IOManager::GetThis()),
      m_ioWorker(ioWorker ? ioWorker : m_worker),
      m_acceptWorker(acceptWorker ? acceptWorker : m_ioWorker),
      m_engine(std::make_unique<Engine>(*this)) {}

TcpServer::~TcpServer() = default;

uint64_t TcpServer::getRecvTimeout() const {
    const Clock::duration limit = IdleTimeoutOf(m_options);
    if (limit == Clock::duration::max()) return UINT64_MAX;
    return std::chrono::ceil<std::chrono::milliseconds>(limit).count();
}

void TcpServer::setRecvTimeout(uint64_t milliseconds) {
    m_options.idleTimeout = Milliseconds(milliseconds);
}

bool TcpServer::bind(Address::ptr address, bool ssl) {
    std::vector<Address::ptr> failures;
    return bind({std::move(address)}, failures, ssl);
}

bool TcpServer::bind(const std::vector<Address::ptr>& addresses,
                     std::vector<Address::ptr>& failures, bool ssl) {
    if (m_phase != Phase::setting_up) {
        return m_engine->fail(SetUpError("bind", "the server has been started or stopped"));
    }
    std::vector<Address::ptr> all = addresses;
    for (const auto& listener : m_engine->listeners()) all.push_back(listener->address());

    std::vector<detail::Listener::ptr> bound;
    for (const Address::ptr& address : addresses) {
        const bool reusePort = m_options.placement == TcpServerOptions::Placement::reuse_port;
        const bool v6Only = SharesPortWithIPv4(address, all);
        if (auto listener =
                detail::Listener::Bind(address, {ssl, reusePort, v6Only, m_options.backlog})) {
            bound.push_back(std::move(listener));
            continue;
        }
        const int cause = errno;
        failures.push_back(address);
        m_engine->fail(
            address ? NetError::Of(NetError::Step::bind, cause, "listen on " + address->toString())
                    : SetUpError("bind", "the address is null"));
    }
    if (bound.size() < addresses.size()) {
        errno = getError().code;
        return false;
    }
    for (detail::Listener::ptr& listener : bound) m_engine->add(std::move(listener));
    return true;
}

bool TcpServer::adopt(int fd, bool ssl) {
    const std::string action = "adopt descriptor " + std::to_string(fd);
    if (m_phase != Phase::setting_up) {
        return m_engine->fail(SetUpError(action, "the server has been started or stopped"));
    }
    detail::Listener::ptr listener = detail::Listener::Adopt(fd, ssl);
    if (!listener) {
        return m_engine->fail(errno == EINVAL ? SetUpError(action, "the socket is not listening")
                                              : NetError::Of(NetError::Step::bind, errno, action));
    }
    m_engine->add(std::move(listener));
    return true;
}

void TcpServer::shareListeners() {
    for (const auto& listener : m_engine->listeners()) listener->share();
}

std::vector<Socket::ptr> TcpServer::getSocks() const {
    std::vector<Socket::ptr> sockets;
    for (const auto& listener : m_engine->listeners()) sockets.push_back(listener->socket());
    return sockets;
}

void TcpServer::setTlsContext(TlsContext::ptr context) {
    if (!context || !context->isServer()) {
        throw std::invalid_argument("TcpServer::setTlsContext needs a TlsContext::Server");
    }
    m_engine->setTlsContext(std::move(context));
}

TlsContext::ptr TcpServer::getTlsContext() const { return m_engine->tlsContext(); }

bool TcpServer::loadCertificates(const std::string& certFile, const std::string& keyFile) {
    try {
        setTlsContext(TlsContext::Server(TlsContext::Renewal(getTlsContext(), certFile, keyFile)));
        return true;
    } catch (const TlsError& error) {
        return m_engine->fail({NetError::Step::tls, EINVAL, error.what()});
    }
}

NetError TcpServer::getError() const { return m_engine->error(); }

bool TcpServer::start() {
    const auto listeners = m_engine->listeners();
    const auto usesTls = [](const auto& listener) { return listener->settings().tls; };
    const char* obstacle = nullptr;
    if (!m_ioWorker) {
        obstacle = "no IOManager was given, and the thread that made the server has none";
    } else if (listeners.empty()) {
        obstacle = "no address is bound";
    } else if (std::ranges::any_of(listeners, usesTls) && !getTlsContext()) {
        obstacle = "TLS needs a certificate";
    } else if (!m_engine->start(IdleTimeoutOf(m_options))) {
        obstacle = "the server has been stopped";
    }
    return !obstacle || m_engine->fail(SetUpError("start", obstacle));
}

void TcpServer::stop(Deadline deadline) {
    // A handler may be the caller, and the server may finish before this call does.
    const ptr keepAlive = weak_from_this().lock();
    if (m_engine->stop(deadline)) onDrain();
}

void TcpServer::stop() { stop(StandingTimeout(m_options.stopTimeout)); }

Result<> TcpServer::join(Deadline deadline) { return m_engine->join(deadline); }

TcpServerStats TcpServer::getStats() const { return m_engine->stats(); }

std::string TcpServer::toString(const std::string& prefix) {
    std::string text = prefix + "[type=" + m_type + " name=" + m_name +
                       " connections=" + std::to_string(getStats().connections) + "]\n";
    for (const auto& listener : m_engine->listeners()) {
        text += prefix + "    " + listener->address()->toString() +
                (listener->settings().tls ? " (TLS)\n" : "\n");
    }
    return text;
}

void TcpServer::handleClient(Socket::ptr client) {
    SYLAR_LOG_INFO(SystemLogger()) << m_name << " has no handler for " << *client;
}

void TcpServer::resumeWhenReadable(const Socket::ptr& client, Timeout timeout) noexcept {
    detail::Connection::Of(*client).requestResume(timeout);
}

TcpServer::IdleScope::IdleScope(const Socket::ptr& client) noexcept
    : m_connection(detail::Connection::Of(*client)) {
    m_connection.setWaiting(true);
}

TcpServer::IdleScope::~IdleScope() { m_connection.setWaiting(false); }

void TcpServer::CountTimeout(const Socket::ptr& client) noexcept {
    if (client->m_counters) ++client->m_counters->timeouts;
}

}  // namespace sylar
