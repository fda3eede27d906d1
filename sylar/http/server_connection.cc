#include "sylar/http/server_connection.h"

#include <cerrno>
#include <stdexcept>

#include "sylar/base/identity.h"
#include "sylar/http/message_access.h"
#include "sylar/scheduler/scheduler.h"

namespace sylar::http::detail {

ServerConnection::ServerConnection() { nextExchange(); }

// Between two requests the kernel's TCP code evicts ours from the instruction cache, so a request
// costs by the cache lines that it runs through. Flattened, with rare steps kept out, they are few.
[[gnu::flatten]] ServerConnection::Outcome ServerConnection::serve(Transport& transport,
                                                                   const ServeOptions& options) {
    m_transport = &transport;
    m_options = &options;
    m_reader.reset(options.limits.request);
    m_writer.reset(transport, Pace(options.limits.pace));
    m_readPace.emplace(Deadline::Immediate());
    if (const ssize_t count = m_reader.fill(); count <= 0) {
        return count < 0 && errno == ETIMEDOUT ? Outcome::silent : Outcome::closed;
    }
    const Outcome outcome = serveBurst();
    m_exchange->session.m_socket.reset();
    m_writer.trim();
    if (outcome != Outcome::upgraded) m_protocol = nullptr;
    return outcome;
}

ServerConnection::Outcome ServerConnection::serveBurst() {
    m_state = {};
    while (!m_state.closes && !m_protocol && m_writer.error() == 0) {
        m_readPace.reset();
        if (!m_reader.findRequest()) break;
        serveRequest();
    }
    if (!m_writer.flush()) {
        return m_writer.error() == ETIMEDOUT ? Outcome::timed_out : Outcome::closed;
    }
    if (m_protocol) return Outcome::upgraded;
    if (!m_state.closes) return Outcome::idle;

    const bool clientIsDone =
        m_state.clientCloses && m_reader.bodyDone() && m_reader.buffered().empty();
    if (!clientIsDone) m_transport->linger();
    return m_reader.fault().error == ETIMEDOUT ? Outcome::timed_out : Outcome::closed;
}

void ServerConnection::serveRequest() {
    HttpRequest& request = m_exchange->request;
    HttpResponse& response = m_exchange->response;
    HttpSession& session = m_exchange->session;
    if (session.m_socket.expired()) session.m_socket = m_transport->socket();
    m_state = {};

    const bool headRead = m_reader.readHead(request);
    const Clock::time_point start = m_options->observed ? Clock::now() : Clock::time_point();
    m_state.isHead = request.getMethod() == HttpMethod::HEAD;
    if (headRead) {
        m_state.clientCloses = request.isClose();
        response.setVersion(request.getVersion());
        response.setClose(request.isClose() || !m_options->keepAlive);
        if (m_reader.bodyDone() || admitBody()) callHandler();
    }

    if (m_state.headSent) {
        endStream();
    } else {
        writeWholeReply();
    }
    if (m_options->observed) {
        m_options->service.observe(
            {request, response, session, m_state.bodySent, Clock::now() - start});
    }
    nextExchange();
}

bool ServerConnection::admitBody() {
    HttpRequest& request = m_exchange->request;
    const std::optional<uint64_t> streamLimit = m_options->servlet.streamLimit(request);
    if (!m_reader.limitBody(streamLimit.value_or(m_options->limits.request.maxBodySize))) {
        return false;
    }
    m_readPace.emplace(m_options->limits.pace);
    m_state.owesContinue = m_reader.expectsContinue();
    m_state.streamedRequest = streamLimit.has_value();
    if (m_state.streamedRequest) return true;
    sendContinue();
    return m_reader.readWholeBody(request.getBody());
}

void ServerConnection::sendContinue() {
    if (std::exchange(m_state.owesContinue, false)) m_writer.write("HTTP/1.1 100 Continue\r\n\r\n");
}

void ServerConnection::callHandler() {
    Exchange& exchange = *m_exchange;
    exchange.session.m_connection.store(this, std::memory_order_release);
    Scheduler* const home = Scheduler::GetThis();
    const pid_t thread = GetThreadId();
    try {
        std::shared_ptr<Exchange> loan = exchange.lend();
        HttpRequest::ptr request(loan, &exchange.request);
        HttpResponse::ptr response(loan, &exchange.response);
        m_options->servlet.handle(std::move(request), std::move(response),
                                  HttpSession::ptr(std::move(loan), &exchange.session));
    } catch (const std::exception& error) {
        handlerFailed(error.what());
    } catch (...) {
        handlerFailed("an exception that is no std::exception");
    }
    exchange.session.m_connection.store(nullptr, std::memory_order_release);
    // A handler may have moved its fiber. The connection, and our address of errno, have not moved.
    if (SYLAR_UNLIKELY(GetThreadId() != thread)) home->switchTo(thread);
}

void ServerConnection::handlerFailed(std::string_view what) {
    m_state.handlerFailed = true;
    m_options->service.handlerFailed(m_exchange->request, what);
}

void ServerConnection::refuseStatus(int code) {
    handlerFailed("status " + std::to_string(code) + " cannot end this request");
}

void ServerConnection::replaceReply(HttpStatus status, std::string_view explanation) {
    HttpResponse& response = m_exchange->response;
    const uint8_t version = response.getVersion();
    MessageAccess::Recycle(response);
    response.setVersion(version);
    response.setError(status, explanation);
    m_protocol = nullptr;
}

void ServerConnection::writeWholeReply() {
    HttpResponse& response = m_exchange->response;
    // An upgrade holds only if middleware left it standing and the next byte is the new protocol's.
    if (m_protocol && response.getStatus() != HttpStatus::SWITCHING_PROTOCOLS) m_protocol = nullptr;
    const int code = ToCode(response.getStatus());
    if (SYLAR_UNLIKELY(code < 200 || code > 999) && !(m_protocol && m_reader.bodyDone())) {
        refuseStatus(code);
    }
    if (const Fault& fault = m_reader.fault()) {
        replaceReply(fault.status, fault.reason);
    } else if (m_state.handlerFailed) {
        replaceReply(HttpStatus::INTERNAL_SERVER_ERROR, {});
    }

    Framing framing = FramingOf(response);
    if (m_state.isHead && framing.kind == Framing::Kind::length && framing.length == 0) {
        framing.length = StreamFramingOf(response).length;  // A handler may give the length alone.
    }
    writeHead(framing, true);
    if (!m_state.sendsBody) return;
    m_state.bodySent = framing.length;
    if (const FileBody* file = response.getFileBody()) {
        m_writer.writeFile(*file);
    } else {
        m_writer.write(response.getBody());
    }
}

void ServerConnection::writeHead(Framing framing, bool complete) {
    HttpResponse& response = m_exchange->response;
    // Requests that have arrived are answered before a stopping server closes.
    const bool lastBeforeStop = draining() && !(complete && m_reader.skipEmptyLines());
    m_state.closes =
        !m_protocol && (m_state.clientCloses || !m_options->keepAlive || AsksToClose(response) ||
                        m_reader.fault() || framing.kind == Framing::Kind::until_close ||
                        (complete && !m_reader.bodyDone()) || lastBeforeStop);
    response.setClose(m_state.closes);
    m_state.headSent = true;
    m_state.sendsBody = !m_state.isHead && AllowsBody(response.getStatus());
    const ReplyDefaults defaults{m_options->serverName, date()};
    WriteHead(m_writer.buffer(), response, framing, &defaults);
}

void ServerConnection::beginStream() {
    const HttpResponse& response = m_exchange->response;
    const int code = ToCode(response.getStatus());
    if (code < 200 || code > 999) {
        throw std::invalid_argument("status " + std::to_string(code) + " cannot have a body");
    }
    // A handler that accepts the request may go on to read it, and 100 cannot follow this head.
    if (response.getStatus() < HttpStatus::MULTIPLE_CHOICES) sendContinue();
    m_state.owesContinue = false;
    m_protocol = nullptr;
    const Framing framing =
        AllowsBody(response.getStatus()) ? StreamFramingOf(response) : Framing();
    writeHead(framing, false);
    m_writer.beginBody(m_state.sendsBody ? framing : Framing());
}

void ServerConnection::endStream() {
    // A reply that went wrong gets no last chunk, so that the client can tell.
    const bool broken = m_state.handlerFailed || m_reader.fault();
    if (!broken) {
        if (!m_exchange->response.getBody().empty()) write({});
        m_writer.endBody();
        if (m_writer.error() == EMSGSIZE) handlerFailed("the body differs from its Content-Length");
    }
    m_state.closes |= broken || !m_reader.bodyDone();
}

void ServerConnection::nextExchange() {
    if (!m_exchange || m_exchange->lent()) m_exchange = Exchange::Make();
    MessageAccess::Recycle(m_exchange->request);
    MessageAccess::Recycle(m_exchange->response);
}

std::string_view ServerConnection::date() {
    if (const std::time_t now = std::time(nullptr); SYLAR_UNLIKELY(now != m_dateTime)) {
        m_dateTime = now;
        m_date = FormatHttpDate(now);
    }
    return m_date;
}

ssize_t ServerConnection::receive(char* data, size_t size) {
    if (!m_writer.flush()) {
        errno = m_writer.error();
        return -1;
    }
    if (!m_readPace) m_readPace.emplace(Deadline(m_options->limits.headerTimeout));
    return m_readPace->run(
        [&](Deadline deadline) { return m_transport->receive(data, size, deadline); });
}

std::pair<HttpSession::Protocol, std::string> ServerConnection::takeUpgrade() {
    return {std::exchange(m_protocol, nullptr), std::string(m_reader.buffered())};
}

ssize_t ServerConnection::readBody(char* data, size_t size) {
    if (m_state.streamedRequest) {
        sendContinue();
        return m_reader.readBody(data, size);
    }
    const std::string& body = m_exchange->request.getBody();
    const size_t count = body.copy(data, size, std::min(m_state.bodyOffset, body.size()));
    m_state.bodyOffset += count;
    return static_cast<ssize_t>(count);
}

bool ServerConnection::write(std::string_view data) {
    if (m_reader.fault()) return false;
    if (!m_state.headSent) beginStream();
    if (!m_state.sendsBody) {
        m_writer.flush();
        return false;
    }
    // A body that was set goes first, unless it is the very data.
    std::string& body = m_exchange->response.getBody();
    const std::string_view earlier = body.data() == data.data() ? std::string_view() : body;
    m_state.bodySent += earlier.size() + data.size();
    const bool sent = (earlier.empty() || m_writer.sendPiece(earlier)) && m_writer.sendPiece(data);
    body.clear();
    return sent;
}

void ServerConnection::upgrade(HttpSession::Protocol protocol) {
    if (m_state.headSent) throw std::logic_error("a reply that has begun cannot become an upgrade");
    m_exchange->response.setStatus(HttpStatus::SWITCHING_PROTOCOLS);
    m_protocol = std::move(protocol);
}

}  // namespace sylar::http::detail
