#pragma once

#include <memory>
#include <string>
#include <utility>

#include "sylar/http/http_client.h"
#include "sylar/http/http_connection_pool.h"
#include "sylar/net/socket.h"
#include "sylar/net/uri.h"

namespace sylar::http {

/// A client's connection, and requests of one call. Calls park the fiber, or block the plain
/// thread, that makes them; a connection is for one of those at a time. Redirects are not followed.
class HttpConnection {
public:
    using ptr = std::shared_ptr<HttpConnection>;

    /// A URL as text or as a Uri.
    struct Url {
        Url(Uri::ptr parsed) noexcept : uri(std::move(parsed)) {}
        Url(const std::string& text) : uri(Uri::Create(text)) {}
        Url(const char* text) : uri(Uri::Create(text)) {}

        Uri::ptr uri;
    };

    /// One request on a connection of its own. The result is never null. Credentials in the URL are
    /// sent as Basic authorisation.
    static HttpResult::ptr DoRequest(HttpMethod method, const Url& url, HttpTimeout timeout,
                                     const HeaderMap& headers = {}, std::string body = {},
                                     const HttpClientOptions& options = {});

    static HttpResult::ptr DoGet(const Url& url, HttpTimeout timeout, const HeaderMap& headers = {},
                                 std::string body = {}, const HttpClientOptions& options = {}) {
        return DoRequest(HttpMethod::GET, url, timeout, headers, std::move(body), options);
    }

    static HttpResult::ptr DoPost(const Url& url, HttpTimeout timeout,
                                  const HeaderMap& headers = {}, std::string body = {},
                                  const HttpClientOptions& options = {}) {
        return DoRequest(HttpMethod::POST, url, timeout, headers, std::move(body), options);
    }

    /// Sends `request` as it is, to the host and port of `url`.
    static HttpResult::ptr DoRequest(const HttpRequest::ptr& request, const Url& url,
                                     HttpTimeout timeout, const HttpClientOptions& options = {});

    /// Connects to the host and port of `url`, with TLS for https. The connection is null after a
    /// failure; otherwise `timeout` stays its deadline. `host` replaces the URL's host as the
    /// default Host field and as the name that TLS verifies.
    static std::pair<HttpResult::ptr, ptr> Create(const Url& url, HttpTimeout timeout,
                                                  const HttpClientOptions& options = {},
                                                  const std::string& host = {});

    /// Takes a connected socket. `host` is for requests that have no Host field, and by default is
    /// the peer's address. Throws `std::invalid_argument` if it cannot stand in a Host field.
    explicit HttpConnection(Socket::ptr socket, std::string host = {});
    ~HttpConnection();

    /// Bounds all later calls together. Without one, the socket's own timeouts bound each wait.
    void setDeadline(Deadline deadline);
    void setLimits(const MessageLimits& limits);

    /// Sends `request` and receives its reply.
    HttpResult::ptr doRequest(const HttpRequest& request);

    /// Returns a positive number, or -1. Several requests may be sent before their replies are
    /// received. After any failure, `getFailure` has the cause and the connection is of no more
    /// use.
    int sendRequest(const HttpRequest::ptr& request);

    /// The next final reply, with its body, or null. What is left of a streamed body is skipped.
    HttpResponse::ptr recvResponse();

    /// To stream a request: its head, then each piece of the body, then its end. The body is
    /// chunked unless the request has a Content-Length.
    bool beginRequest(const HttpRequest& request);
    bool write(std::string_view data);
    bool endRequest();

    /// To stream a reply: its head, then `readBody` until that returns 0, or -1 after a failure. No
    /// size limit applies to such a body.
    HttpResponse::ptr recvResponseHead();
    ssize_t readBody(void* buffer, size_t size);

    /// Null while nothing has failed.
    const HttpResult::ptr& getFailure() const noexcept;

    const Socket::ptr& getSocket() const noexcept { return m_socket; }

private:
    friend class HttpConnectionPool;
    friend class WSConnection;
    class State;

    /// Whether the last exchange ended cleanly, and neither side asked to close.
    bool isReusable() const noexcept;
    /// Whether the server has closed, or spoken out of turn, since then. Never parks.
    bool isStale();
    /// Whether any byte has arrived since the last request was sent.
    bool wasAnswered() const noexcept;
    /// What has been received beyond the last reply.
    std::string_view surplus() const noexcept;

    Socket::ptr m_socket;
    std::unique_ptr<State> m_state;
};

}  // namespace sylar::http
