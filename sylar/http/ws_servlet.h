#pragma once

#include <vector>

#include "sylar/http/servlet.h"
#include "sylar/http/ws_session.h"

namespace sylar::http {

struct WSOptions {
    /// The origins, such as "https://app.example.org", whose pages may connect; "*" is all. Pages
    /// from the server's own host and port, and clients that are no browser always may.
    std::vector<std::string> allowedOrigins{};
    /// The subprotocols that the server speaks, best first.
    std::vector<std::string> protocols{};
    /// By default, what the configuration says when a client connects.
    std::optional<WSLimits> limits{};
};

/// Opens a WebSocket, and calls back for its events. It can be routed on any HttpServer, where
/// middleware sees the handshake. It must be owned by a `shared_ptr`.
///
/// One connection's calls come in turn, on its fiber, and may park. A result other than 0 closes
/// it, and so does an exception, which is logged. A client that is silent for half of the server's
/// idle timeout is pinged, and is dropped after the other half. A stopping server closes with 1001.
class WSServlet : public Servlet, public std::enable_shared_from_this<WSServlet> {
public:
    using ptr = std::shared_ptr<WSServlet>;

    explicit WSServlet(std::string name, WSOptions options = {})
        : Servlet(std::move(name)), m_options(std::move(options)) {}

    /// The handshake. A request that is none gets 426, 405 or 400, and a foreign origin 403.
    int32_t handle(HttpRequest::ptr request, HttpResponse::ptr response,
                   HttpSession::ptr session) final;

    virtual int32_t onConnect(HttpRequest::ptr, WSSession::ptr) { return 0; }
    virtual int32_t handle(HttpRequest::ptr request, WSFrameMessage::ptr message,
                           WSSession::ptr session) = 0;

    /// Follows each `onConnect`, once the connection has closed.
    virtual int32_t onClose(HttpRequest::ptr, WSSession::ptr) { return 0; }

private:
    bool allowsOrigin(const HttpRequest& request) const;
    void run(const HttpRequest::ptr& request, const std::string& protocol,
             const UpgradedConnection& connection);
    WSCloseCode converse(const HttpRequest::ptr& request, const WSSession::ptr& session);

    const WSOptions m_options;
};

class FunctionWSServlet : public WSServlet {
public:
    using ptr = std::shared_ptr<FunctionWSServlet>;
    using callback = std::function<int32_t(HttpRequest::ptr, WSFrameMessage::ptr, WSSession::ptr)>;
    using on_connect_cb = std::function<int32_t(HttpRequest::ptr, WSSession::ptr)>;
    using on_close_cb = on_connect_cb;

    /// Any of the three may be null.
    explicit FunctionWSServlet(callback onMessage, on_connect_cb onConnect = nullptr,
                               on_close_cb onClose = nullptr, WSOptions options = {})
        : WSServlet("FunctionWSServlet", std::move(options)),
          m_onMessage(std::move(onMessage)),
          m_onConnect(std::move(onConnect)),
          m_onClose(std::move(onClose)) {}

    int32_t onConnect(HttpRequest::ptr request, WSSession::ptr session) override {
        return m_onConnect ? m_onConnect(std::move(request), std::move(session)) : 0;
    }

    using WSServlet::handle;
    int32_t handle(HttpRequest::ptr request, WSFrameMessage::ptr message,
                   WSSession::ptr session) override {
        if (!m_onMessage) return 0;
        return m_onMessage(std::move(request), std::move(message), std::move(session));
    }

    int32_t onClose(HttpRequest::ptr request, WSSession::ptr session) override {
        return m_onClose ? m_onClose(std::move(request), std::move(session)) : 0;
    }

private:
    callback m_onMessage;
    on_connect_cb m_onConnect;
    on_close_cb m_onClose;
};

/// A ServletDispatch whose routes are the callbacks of a FunctionWSServlet.
class WSServletDispatch : public ServletDispatch {
public:
    using ptr = std::shared_ptr<WSServletDispatch>;

    void addServlet(const std::string& path, WSServlet::ptr servlet) {
        ServletDispatch::addServlet(path, std::move(servlet));
    }

    void addServlet(const std::string& path, FunctionWSServlet::callback onMessage,
                    FunctionWSServlet::on_connect_cb onConnect = nullptr,
                    FunctionWSServlet::on_close_cb onClose = nullptr, WSOptions options = {}) {
        ServletDispatch::addServlet(
            path, std::make_shared<FunctionWSServlet>(std::move(onMessage), std::move(onConnect),
                                                      std::move(onClose), std::move(options)));
    }

    void addGlobServlet(const std::string& glob, FunctionWSServlet::callback onMessage,
                        FunctionWSServlet::on_connect_cb onConnect = nullptr,
                        FunctionWSServlet::on_close_cb onClose = nullptr, WSOptions options = {}) {
        ServletDispatch::addGlobServlet(
            glob, std::make_shared<FunctionWSServlet>(std::move(onMessage), std::move(onConnect),
                                                      std::move(onClose), std::move(options)));
    }
};

}  // namespace sylar::http
