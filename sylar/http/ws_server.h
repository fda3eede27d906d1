#pragma once

#include "sylar/http/http_server.h"
#include "sylar/http/ws_servlet.h"

namespace sylar::http {

/// An HttpServer whose routes can be given as WebSocket callbacks. Plain HTTP routes, added through
/// `getServletDispatch`, are served beside them.
class WSServer : public HttpServer {
public:
    using ptr = std::shared_ptr<WSServer>;

    explicit WSServer(IOManager* worker = nullptr, IOManager* ioWorker = nullptr,
                      IOManager* acceptWorker = nullptr)
        : HttpServer(true, worker, ioWorker, acceptWorker) {
        m_type = "ws";
        setServletDispatch(m_wsDispatch);
    }

    const WSServletDispatch::ptr& getWSServletDispatch() const noexcept { return m_wsDispatch; }

private:
    const WSServletDispatch::ptr m_wsDispatch = std::make_shared<WSServletDispatch>();
};

}  // namespace sylar::http
