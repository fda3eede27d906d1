#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sylar/base/spinlock.h"
#include "sylar/http/http_client.h"
#include "sylar/net/uri.h"
#include "sylar/sync/fiber_semaphore.h"

namespace sylar::http {

class HttpConnection;

/// Keeps connections to one server for any number of fibers and threads. A request that finds them
/// all in use parks for its turn.
///
/// A connection that the server has closed is noticed before it is used. If it closes just as a
/// request is sent, an idempotent request is sent once more on a new connection, and any other
/// fails.
class HttpConnectionPool {
public:
    using ptr = std::shared_ptr<HttpConnectionPool>;

    /// `url` gives the scheme, host, port and credentials. `vhost`, unless empty, is the Host field
    /// and the name that TLS verifies. A connection is given up after `maxAliveMs` or
    /// `maxRequests`, where 0 is no limit. Throws `std::invalid_argument` for a bad URL or a
    /// `maxSize` of 0.
    HttpConnectionPool(const std::string& url, std::string vhost, uint32_t maxSize,
                       uint32_t maxAliveMs = 0, uint32_t maxRequests = 0,
                       HttpClientOptions options = {});
    ~HttpConnectionPool();

    static ptr Create(const std::string& url, const std::string& vhost, uint32_t maxSize,
                      uint32_t maxAliveMs = 0, uint32_t maxRequests = 0,
                      const HttpClientOptions& options = {}) {
        return std::make_shared<HttpConnectionPool>(url, vhost, maxSize, maxAliveMs, maxRequests,
                                                    options);
    }

    /// `target` is a whole path, with any query: "/search?q=1". The result is never null.
    HttpResult::ptr doRequest(HttpMethod method, std::string_view target, HttpTimeout timeout,
                              const HeaderMap& headers = {}, std::string body = {});

    HttpResult::ptr doGet(std::string_view target, HttpTimeout timeout,
                          const HeaderMap& headers = {}, std::string body = {}) {
        return doRequest(HttpMethod::GET, target, timeout, headers, std::move(body));
    }

    HttpResult::ptr doPost(std::string_view target, HttpTimeout timeout,
                           const HeaderMap& headers = {}, std::string body = {}) {
        return doRequest(HttpMethod::POST, target, timeout, headers, std::move(body));
    }

    /// Sends a copy of `request` that keeps the connection open. The result is never null.
    HttpResult::ptr doRequest(const HttpRequest::ptr& request, HttpTimeout timeout);

private:
    struct Entry {
        std::shared_ptr<HttpConnection> connection;
        Deadline expiry = Deadline::Never();
        uint32_t requests = 0;
    };

    HttpResult::ptr send(HttpRequest& request, const HeaderMap& headers, Deadline deadline);
    HttpResult::ptr sendOn(Entry& entry, const HttpRequest& request, Deadline deadline);

    /// The most recently used connection that is still good, if there is one.
    Entry takeIdle();

    const Uri::ptr m_uri;
    const std::string m_vhost;
    const std::chrono::milliseconds m_maxAlive;
    const uint32_t m_maxRequests;
    const HttpClientOptions m_options;

    // A request connects only while it has a turn and nothing is idle, which bounds the
    // connections.
    FiberSemaphore m_turns;
    Spinlock m_lock;
    std::vector<Entry> m_idle;  // Guarded by m_lock.
};

}  // namespace sylar::http
