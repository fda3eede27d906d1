#include "sylar/http/http_connection.h"

#include <cerrno>
#include <deque>
#include <stdexcept>
#include <system_error>

#include "sylar/http/client_request.h"
#include "sylar/http/reader.h"
#include "sylar/http/socket_transport.h"
#include "sylar/http/target.h"
#include "sylar/http/writer.h"
#include "sylar/net/dial.h"
#include "sylar/sync/cancellation.h"

namespace sylar::http {
namespace {

using ClientError = HttpResult::Error;

HttpResult::ptr ReceiveFailure(const detail::Fault& fault) {
    const std::string what = "receive the reply: ";
    if (fault.error) {
        const bool ended = fault.error == ECONNRESET;
        return detail::FailureOf(
            fault.error, ended ? ClientError::SEND_CLOSE_BY_PEER : ClientError::SEND_SOCKET_ERROR,
            what + (ended ? fault.reason : std::generic_category().message(fault.error)));
    }
    const bool tooLarge = fault.status == HttpStatus::PAYLOAD_TOO_LARGE ||
                          fault.status == HttpStatus::URI_TOO_LONG ||
                          fault.status == HttpStatus::REQUEST_HEADER_FIELDS_TOO_LARGE;
    return HttpResult::Make(
        tooLarge ? ClientError::RESPONSE_TOO_LARGE : ClientError::INVALID_RESPONSE,
        what + fault.reason);
}

HttpResult::ptr SendFailure(int error) {
    if (error == EMSGSIZE) {
        return HttpResult::Make(ClientError::INVALID_REQUEST,
                                "the body differs from its Content-Length");
    }
    const bool ended = error == EPIPE || error == ECONNRESET;
    return detail::FailureOf(
        error, ended ? ClientError::SEND_CLOSE_BY_PEER : ClientError::SEND_SOCKET_ERROR,
        "send the request: " + std::generic_category().message(error));
}

HttpResult::ptr DialFailure(const NetError& error) {
    const ClientError code = error.step == NetError::Step::lookup ? ClientError::INVALID_HOST
                             : error.step == NetError::Step::tls  ? ClientError::TLS_FAIL
                                                                  : ClientError::CONNECT_FAIL;
    return detail::FailureOf(error.code, code, error.message);
}

}  // namespace

class HttpConnection::State final : private detail::Reader::Source {
public:
    State(const Socket::ptr& socket, std::string host)
        : m_socket(*socket), m_transport(socket), m_host(std::move(host)) {
        reader.reset(limits);
        m_writer.reset(m_transport, detail::Pace());
    }

    bool writeHead(const HttpRequest& request, detail::Framing framing) {
        if (failure) return false;
        if (request.getMethod() >= HttpMethod::INVALID_METHOD)
            return refuse("the method is invalid");
        if (m_streaming) return refuse("the request before this one has not been ended");
        if (framing.kind == detail::Framing::Kind::until_close) {
            return refuse("a streamed HTTP/1.0 request needs a Content-Length");
        }
        const int64_t stall = m_socket.getSendTimeout();
        m_writer.setPace(deadline.isNever() && stall > 0
                             ? detail::Pace(PaceLimits{std::chrono::milliseconds(stall), 0})
                             : detail::Pace(deadline));
        detail::WriteHead(m_writer.buffer(), request, framing, m_host);
        unanswered.push_back(request.getMethod());
        closing |= detail::AsksToClose(request);
        answered = false;
        return true;
    }

    bool send(const HttpRequest& request) {
        return writeHead(request, detail::FramingOf(request)) &&
               sent(m_writer.write(request.getBody()) && m_writer.flush());
    }

    bool begin(const HttpRequest& request) {
        const detail::Framing framing = detail::StreamFramingOf(request);
        if (!writeHead(request, framing)) return false;
        m_writer.beginBody(framing);
        m_streaming = true;
        return write(request.getBody());
    }

    bool write(std::string_view data) {
        if (!failure && !m_streaming) refuse("no request has been begun");
        return !failure && sent(m_writer.sendPiece(data));
    }

    bool end() {
        if (!failure && !std::exchange(m_streaming, false)) refuse("no request has been begun");
        return !failure && sent(m_writer.endBody() && m_writer.flush());
    }

    void setDeadline(Deadline when) {
        deadline = when;
        m_writer.setPace(detail::Pace(when));
    }

    // A server that refuses a request may answer and close before it has all been sent, so a
    // failure to send does not keep the reply from being read.
    HttpResponse::ptr receiveHead() {
        if (reader.fault() || (failure && failure->code() != ClientError::SEND_CLOSE_BY_PEER)) {
            return nullptr;
        }
        if (!reader.bodyDone()) skipBody();
        const HttpMethod method = unanswered.empty() ? HttpMethod::GET : unanswered.front();
        while (!reader.fault()) {
            auto response = std::make_shared<HttpResponse>();
            if (!reader.readHead(*response, method)) break;
            const bool switches = response->getStatus() == HttpStatus::SWITCHING_PROTOCOLS;
            if (response->getStatus() < HttpStatus::OK && !switches) continue;
            if (!unanswered.empty()) unanswered.pop_front();
            closing |= response->isClose() || switches || method == HttpMethod::CONNECT;
            return response;
        }
        received(false);
        return nullptr;
    }

    bool received(bool succeeded) {
        if (!succeeded) failure = ReceiveFailure(reader.fault());
        return succeeded;
    }

    detail::Reader reader{*this};
    MessageLimits limits = ConfiguredResponseLimits();
    Deadline deadline = Deadline::Never();
    std::deque<HttpMethod> unanswered;
    HttpResult::ptr failure;
    bool closing = false;
    bool answered = false;

private:
    ssize_t receive(char* data, size_t size) override {
        const Deadline limit =
            deadline.isNever()
                ? Deadline::FromTimeout(std::chrono::milliseconds(m_socket.getRecvTimeout()))
                : deadline;
        const ssize_t count = detail::TransferBy(
            limit, [&](Deadline when) { return m_transport.receive(data, size, when); });
        answered |= count > 0;
        return count;
    }

    void skipBody() {
        char skipped[4096];
        while (reader.readBody(skipped, sizeof skipped) > 0) {
        }
    }

    bool sent(bool succeeded) {
        if (!succeeded) failure = SendFailure(m_writer.error());
        return succeeded;
    }

    bool refuse(const char* why) {
        failure = HttpResult::Make(ClientError::INVALID_REQUEST, why);
        return false;
    }

    const Socket& m_socket;
    detail::SocketTransport m_transport;
    detail::Writer m_writer;
    const std::string m_host;
    bool m_streaming = false;
};

HttpResult::ptr HttpConnection::DoRequest(HttpMethod method, const Url& url, HttpTimeout timeout,
                                          const HeaderMap& headers, std::string body,
                                          const HttpClientOptions& options) {
    if (HttpResult::ptr failure = detail::CheckUri(url.uri.get())) return failure;
    const auto request = std::make_shared<HttpRequest>();
    if (HttpResult::ptr failure = detail::AddHeaders(*request, headers, *url.uri)) return failure;
    request->setMethod(method);
    request->setPath(url.uri->getPath());
    request->setQuery(url.uri->getQuery());
    request->setBody(std::move(body));
    return DoRequest(request, url, timeout, options);
}

HttpResult::ptr HttpConnection::DoRequest(const HttpRequest::ptr& request, const Url& url,
                                          HttpTimeout timeout, const HttpClientOptions& options) {
    const auto [result, connection] = Create(url, timeout, options);
    return connection ? connection->doRequest(*request) : result;
}

std::pair<HttpResult::ptr, HttpConnection::ptr> HttpConnection::Create(
    const Url& url, HttpTimeout timeout, const HttpClientOptions& options,
    const std::string& host) {
    if (HttpResult::ptr failure = detail::CheckUri(url.uri.get())) return {failure, nullptr};
    DialOptions dial{.timeout = timeout.deadline};
    if (!host.empty()) {
        const Uri::ptr named = Uri::Create("http://" + host);
        if (!named || !detail::IsHostText(host)) {
            return {
                HttpResult::Make(ClientError::INVALID_URL, detail::Quoted(host) + " is no host"),
                nullptr};
        }
        dial.serverName = named->getHost();
    }
    if (url.uri->getScheme() == "https") {
        dial.tls = options.tls ? options.tls : TlsContext::DefaultClient();
    }
    Uri endpoint;  // It has no scheme, so its port is always written.
    endpoint.setHost(url.uri->getHost());
    endpoint.setPort(url.uri->getPort());
    NetError error;
    Socket::ptr socket = Dial(endpoint.getHostAndPort(), dial, &error);
    if (!socket) return {DialFailure(error), nullptr};

    auto connection = std::make_shared<HttpConnection>(
        std::move(socket), host.empty() ? url.uri->getHostAndPort() : host);
    connection->setDeadline(timeout.deadline);
    if (options.limits) connection->setLimits(*options.limits);
    return {HttpResult::Make(ClientError::OK, "ok"), std::move(connection)};
}

HttpConnection::HttpConnection(Socket::ptr socket, std::string host) : m_socket(std::move(socket)) {
    if (host.empty()) {
        const bool isLocal = m_socket->getFamily() == AF_UNIX;
        host = isLocal ? "localhost" : m_socket->getRemoteAddress()->toString();
    } else if (!detail::IsHostText(host)) {
        throw std::invalid_argument(detail::Quoted(host) + " is no host");
    }
    m_state = std::make_unique<State>(m_socket, std::move(host));
}

// Closing may wait for a TLS server that has not been heard from.
HttpConnection::~HttpConnection() {
    const DeadlineScope scope(m_state->deadline);
    m_state = nullptr;
    m_socket = nullptr;
}

void HttpConnection::setDeadline(Deadline deadline) { m_state->setDeadline(deadline); }

void HttpConnection::setLimits(const MessageLimits& limits) {
    m_state->limits = limits;
    m_state->reader.setLimits(limits);
}

HttpResult::ptr HttpConnection::doRequest(const HttpRequest& request) {
    m_state->send(request);
    HttpResponse::ptr response = recvResponse();
    return response ? HttpResult::Make(ClientError::OK, "ok", std::move(response)) : getFailure();
}

int HttpConnection::sendRequest(const HttpRequest::ptr& request) {
    return m_state->send(*request) ? 1 : -1;
}

HttpResponse::ptr HttpConnection::recvResponse() {
    HttpResponse::ptr response = m_state->receiveHead();
    detail::Reader& reader = m_state->reader;
    const bool whole =
        response && m_state->received(reader.limitBody(m_state->limits.maxBodySize) &&
                                      reader.readWholeBody(response->getBody()));
    return whole ? response : nullptr;
}

bool HttpConnection::beginRequest(const HttpRequest& request) { return m_state->begin(request); }

bool HttpConnection::write(std::string_view data) { return m_state->write(data); }

bool HttpConnection::endRequest() { return m_state->end(); }

HttpResponse::ptr HttpConnection::recvResponseHead() { return m_state->receiveHead(); }

ssize_t HttpConnection::readBody(void* buffer, size_t size) {
    const ssize_t count = m_state->reader.readBody(static_cast<char*>(buffer), size);
    m_state->received(count >= 0);
    return count;
}

const HttpResult::ptr& HttpConnection::getFailure() const noexcept { return m_state->failure; }

bool HttpConnection::isReusable() const noexcept {
    return !m_state->failure && !m_state->closing && m_state->reader.bodyDone() &&
           surplus().empty();
}

bool HttpConnection::isStale() {
    char first = 0;
    return m_socket->recv(&first, 1, Deadline::Immediate()) >= 0 || errno != ETIMEDOUT;
}

bool HttpConnection::wasAnswered() const noexcept { return m_state->answered; }

std::string_view HttpConnection::surplus() const noexcept { return m_state->reader.buffered(); }

}  // namespace sylar::http
