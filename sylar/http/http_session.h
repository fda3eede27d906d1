#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "sylar/http/http.h"

namespace sylar {
class Socket;
}

namespace sylar::http {

namespace detail {
class ServerConnection;
}

/// A connection that has left HTTP for another protocol.
struct UpgradedConnection {
    std::shared_ptr<Socket> socket;
    /// Bytes of the new protocol that arrived with the request.
    std::string received;
    /// Sets a function to run, on a fiber of its own, once the server is stopping.
    std::function<void(std::function<void()>)> onDrain;
};

/// A handler's view of its connection, for bodies that are streamed.
///
/// Any fiber may use it, one at a time, until the handler returns. After that the first two calls
/// still work, and the others fail: a session that was kept never reaches another request.
class HttpSession {
public:
    using ptr = std::shared_ptr<HttpSession>;
    using Protocol = std::function<void(UpgradedConnection)>;

    /// For addresses, options and TLS details. Reading or writing it would break the protocol.
    /// These are null and empty once the connection has ended.
    std::shared_ptr<Socket> getSocket() const noexcept { return m_socket.lock(); }
    std::string getRemoteAddressString() const;

    /// Reads some of the request's body, parking until there is any. Returns 0 at its end, and -1
    /// if it is malformed, too large, too slow or cut off; the server then answers with that error
    /// in place of the handler's reply. Memory stays constant only under a `StreamingServlet`.
    ssize_t readBody(void* buffer, size_t size);

    /// Sends a piece of the reply's body at once, parking while the client is behind. The first
    /// call sends the status and headers as they stand, and may have no data. The body is chunked
    /// unless the response has a Content-Length, and ends when the handler returns.
    ///
    /// False means that the handler should stop: the client has left or is too slow, the reply is
    /// to HEAD, or `data` is more than the Content-Length has left.
    bool write(std::string_view data);

    /// Writes a server-sent event; the first sets the headers of an event stream. Line breaks in
    /// `data` are kept, and in `event` or `id` throw `std::invalid_argument`. It also returns false
    /// once the server is stopping, and the client will then reconnect.
    bool sendEvent(std::string_view data, std::string_view event = {}, std::string_view id = {});

    /// Whether the server is stopping, so that a long reply should come to an end.
    bool isDraining() const;

    /// Makes the reply a 101, whose Upgrade field the handler must set. After it has been sent,
    /// `protocol` runs on the connection's fiber, and the connection closes when that returns.
    void upgrade(Protocol protocol);

private:
    friend class detail::ServerConnection;

    std::weak_ptr<Socket> m_socket;  // Weak, or a request that was kept would keep it open.
    std::atomic<detail::ServerConnection*> m_connection{nullptr};  // Set while the handler runs.
};

}  // namespace sylar::http
