#include "sylar/http/http_connection_pool.h"

#include <mutex>
#include <stdexcept>

#include "sylar/http/client_request.h"
#include "sylar/http/http_connection.h"

namespace sylar::http {

HttpConnectionPool::HttpConnectionPool(const std::string& url, std::string vhost, uint32_t maxSize,
                                       uint32_t maxAliveMs, uint32_t maxRequests,
                                       HttpClientOptions options)
    : m_uri(Uri::Create(url)),
      m_vhost(std::move(vhost)),
      m_maxAlive(maxAliveMs),
      m_maxRequests(maxRequests),
      m_options(std::move(options)),
      m_turns(maxSize) {
    if (const HttpResult::ptr failure = detail::CheckUri(m_uri.get())) {
        throw std::invalid_argument(failure->error);
    }
    if (maxSize == 0) throw std::invalid_argument("a pool needs room for at least one connection");
}

HttpConnectionPool::~HttpConnectionPool() = default;

HttpResult::ptr HttpConnectionPool::doRequest(HttpMethod method, std::string_view target,
                                              HttpTimeout timeout, const HeaderMap& headers,
                                              std::string body) {
    if (!target.starts_with('/')) {
        return HttpResult::Make(HttpResult::Error::INVALID_URL,
                                "a pool's requests take a path that starts with a slash");
    }
    target = detail::TakeUntil(target, '#');
    HttpRequest request;
    request.setMethod(method);
    request.setPath(detail::TakeUntil(target, '?'));
    request.setQuery(target);
    request.setBody(std::move(body));
    return send(request, headers, timeout.deadline);
}

HttpResult::ptr HttpConnectionPool::doRequest(const HttpRequest::ptr& request,
                                              HttpTimeout timeout) {
    HttpRequest copy = *request;
    return send(copy, {}, timeout.deadline);
}

HttpResult::ptr HttpConnectionPool::send(HttpRequest& request, const HeaderMap& headers,
                                         Deadline deadline) {
    if (HttpResult::ptr failure = detail::AddHeaders(request, headers, *m_uri)) return failure;
    request.setClose(false);
    if (const Result<> turn = m_turns.wait(deadline); !turn) {
        return detail::FailureOf(ToErrno(turn.error()), HttpResult::Error::TIMEOUT,
                                 "no connection of the pool became free");
    }
    const std::lock_guard endTurn(m_turns, std::adopt_lock);

    Entry entry = takeIdle();
    const bool reused = entry.connection != nullptr;
    HttpResult::ptr result = sendOn(entry, request, deadline);
    if (reused && result->code() == HttpResult::Error::SEND_CLOSE_BY_PEER &&
        !entry.connection->wasAnswered() && IsIdempotent(request.getMethod())) {
        entry = {};
        result = sendOn(entry, request, deadline);
    }
    if (result->ok() && entry.connection->isReusable() && entry.requests != m_maxRequests) {
        const Spinlock::Lock lock(m_lock);
        m_idle.push_back(std::move(entry));
    }
    return result;
}

HttpResult::ptr HttpConnectionPool::sendOn(Entry& entry, const HttpRequest& request,
                                           Deadline deadline) {
    if (!entry.connection) {
        auto [result, connection] = HttpConnection::Create(m_uri, deadline, m_options, m_vhost);
        if (!connection) return result;
        entry.connection = std::move(connection);
        if (m_maxAlive.count() > 0) entry.expiry = m_maxAlive;
    }
    ++entry.requests;
    entry.connection->setDeadline(deadline);
    return entry.connection->doRequest(request);
}

HttpConnectionPool::Entry HttpConnectionPool::takeIdle() {
    for (;;) {
        Spinlock::Lock lock(m_lock);
        if (m_idle.empty()) return {};
        Entry entry = std::move(m_idle.back());
        m_idle.pop_back();
        lock.unlock();
        if (!entry.expiry.expired() && !entry.connection->isStale()) return entry;
    }
}

}  // namespace sylar::http
