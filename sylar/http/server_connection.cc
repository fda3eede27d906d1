#include "sylar/http/server_connection.h"

#include <cerrno>
#include <stdexcept>

#include "sylar/base/exception_text.h"
#include "sylar/base/identity.h"
#include "sylar/http/message_access.h"
#include "sylar/scheduler/scheduler.h"

namespace sylar::http::detail {

ServerConnection::ServerConnection() { nextExchange(); }
ServerConnection::~ServerConnection() = default;

// Between two requests the kernel's TCP code evicts ours from the instruction cache, so a request
// costs by the cache lines that it runs through. Flattened, with rare steps kept out, they are few.
SYLAR_FLATTEN ServerConnection::Outcome ServerConnection::serve(Transport& transport,
                                                                const ServeOptions& options) {
    m_transport = &transport;
    m_options = &options;
    m_reader.reset(options.limits.request);
    m_writer.reset(transport, Pace(options.limits.pace));
    const ssize_t count = m_reader.fillWith([&](char* data, size_t size) {
        return transport.receive(data, size, Deadline::Immediate());
    });
    if (SYLAR_UNLIKELY(count <= 0)) {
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
    if (SYLAR_UNLIKELY(m_state.closes)) return close();
    return send(m_protocol ? Outcome::upgraded : Outcome::idle);
}

ServerConnection::Outcome ServerConnection::send(Outcome ifSent, More more) {
    if (m_writer.flush(more)) return ifSent;
    return m_writer.error() == ETIMEDOUT ? Outcome::timed_out : Outcome::closed;
}

ServerConnection::Outcome ServerConnection::close() {
    // The end of the stream follows at once, and shares a packet with the reply.
    const Outcome outcome =
        send(m_reader.fault().error == ETIMEDOUT ? Outcome::timed_out : Outcome::closed, More::yes);
    const bool sent = m_writer.error() == 0;
    if (m_state.endsByClosing && (!sent || m_state.handlerFailed || m_reader.fault())) {
        m_transport->reset();
    } else if (m_state.clientCloses && m_reader.bodyDone() && m_reader.buffered().empty()) {
        m_transport->finishSending(Deadline::Immediate());
    } else if (sent) {
        m_transport->linger();
    }
    return outcome;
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
    if (SYLAR_LIKELY(headRead)) {
        m_state.clientCloses = request.isClose();
        response.setVersion(request.getVersion());
        response.setClose(request.isClose() || !m_options->keepAlive);
        if (SYLAR_LIKELY(m_reader.bodyDone()) || admitBody()) callHandler();
    }

    if (SYLAR_UNLIKELY(m_state.headSent)) {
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
        if (!m_writer.buffer().empty()) m_earlyFlush.allow(m_writer);
        std::shared_ptr<Exchange> loan = exchange.lend();
        HttpRequest::ptr request(loan, &exchange.request);
        HttpResponse::ptr response(loan, &exchange.response);
        m_options->servlet.handle(std::move(request), std::move(response),
                                  HttpSession::ptr(std::move(loan), &exchange.session));
    } catch (...) {
        handlerFailed(sylar::detail::DescribeException());
    }
    m_earlyFlush.forbid();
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
    if (SYLAR_UNLIKELY(m_state.isHead) && framing.kind == Framing::Kind::length &&
        framing.length == 0) {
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
    const bool lastBeforeStop =
        SYLAR_UNLIKELY(draining()) && !(complete && m_reader.skipEmptyLines());
    m_state.endsByClosing = framing.kind == Framing::Kind::until_close;
    m_state.closes =
        !m_protocol && (m_state.clientCloses || !m_options->keepAlive || AsksToClose(response) ||
                        m_reader.fault() || m_state.endsByClosing ||
                        (complete && !m_reader.bodyDone()) || lastBeforeStop);
    response.setClose(m_state.closes);
    m_state.headSent = true;
    m_state.sendsBody = !m_state.isHead && AllowsBody(response.getStatus());
    m_defaults.refresh(m_options->serverName);
    WriteHead(m_writer.buffer(), response, framing, &m_defaults);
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
    if (SYLAR_UNLIKELY(!m_exchange || m_exchange->lent())) m_exchange = Exchange::Make();
    MessageAccess::Recycle(m_exchange->request);
    MessageAccess::Recycle(m_exchange->response);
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
        m_earlyFlush.forbid();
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
    m_earlyFlush.forbid();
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
