#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sylar/http/http_limits.h"
#include "sylar/http/record.h"
#include "sylar/http/servlet.h"
#include "sylar/net/tcp_server.h"

namespace sylar::http {

/// Serves HTTP/1.1 and 1.0, plain or over TLS. It has no route of its own.
///
/// A connection has a fiber and buffers only while it has a request under way. When the server
/// stops, requests that have arrived are answered, the last on each connection with "Connection:
/// close". The setters are for before `start`; routes may change at any time.
class HttpServer : public TcpServer {
public:
    using ptr = std::shared_ptr<HttpServer>;

    /// Connections are read and written on `ioWorker`. If `worker` is another IOManager, servlets
    /// run there. Nulls are filled in as for TcpServer.
    explicit HttpServer(bool keepAlive = true, IOManager* worker = nullptr,
                        IOManager* ioWorker = nullptr, IOManager* acceptWorker = nullptr);
    ~HttpServer() override;

    const ServletDispatch::ptr& getServletDispatch() const noexcept { return m_dispatch; }
    /// Throws `std::invalid_argument` for null.
    void setServletDispatch(ServletDispatch::ptr dispatch);

    /// Also the Server field of replies, which an empty name leaves out.
    void setName(const std::string& name) override;

    /// Until this is called, the limits follow the configuration as it changes.
    void setLimits(const ServerLimits& limits) { m_limits = limits; }
    ServerLimits getLimits() const { return m_limits ? *m_limits : ConfiguredServerLimits(); }

    /// For an `AccessLog`, `HttpMetrics` or the like. An exception from it is logged.
    void addObserver(HttpObserver observer) { m_observers.push_back(std::move(observer)); }

protected:
    void handleClient(Socket::ptr client) override;
    void onDrain() override;

private:
    class Host;

    void awaitRequest(const Socket::ptr& client, Clock::duration headerTimeout);

    const bool m_keepAlive;
    ServletDispatch::ptr m_dispatch = std::make_shared<ServletDispatch>();
    std::string m_serverField = getName();
    std::optional<ServerLimits> m_limits;
    std::vector<HttpObserver> m_observers;
    const std::unique_ptr<Host> m_host;
};

}  // namespace sylar::http
