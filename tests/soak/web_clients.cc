// HTTP and WebSocket clients.
#include "sylar/http/ws_connection.h"
#include "tests/soak/session.h"

namespace soak {
namespace {

using namespace sylar::http;

enum class Route { echo, chunked_echo, slice, file };

struct Exchange {
    Route route;
    std::string_view payload;

    bool uploads() const { return route == Route::echo || route == Route::chunked_echo; }
};

class HttpClient {
public:
    explicit HttpClient(Session& session) : m_session(session) {
        const auto [result, connection] =
            HttpConnection::Create(session.url(), sylar::Deadline(24h), {.tls = session.tls});
        if (!connection) throw Broken(result->error);
        m_connection = connection;
    }

    void send(const Exchange& exchange, bool misbehaves) {
        const auto request = std::make_shared<HttpRequest>(0x11, false);
        const size_t offset = exchange.payload.data() - kBlock.data();
        const size_t size = exchange.payload.size();
        if (exchange.uploads()) {
            request->setMethod(HttpMethod::POST);
            request->setPath("/echo");
            if (exchange.route == Route::echo) {
                request->setHeader("Content-Length", std::to_string(size));
            }
            return upload(*request, exchange.payload, misbehaves);
        }
        if (exchange.route == Route::slice) {
            request->setPath("/slice/" + std::to_string(offset) + '/' + std::to_string(size));
        } else {
            request->setPath("/files/block");
            request->setHeader("Range", "bytes=" + std::to_string(offset) + '-' +
                                            std::to_string(offset + size - 1));
        }
        expect(m_connection->sendRequest(request) > 0);
        if (misbehaves) m_session.misbehave(socket());
    }

    void receive(const Exchange& exchange) {
        const HttpResponse::ptr response = m_connection->recvResponse();
        expect(response != nullptr);
        const HttpStatus status = response->getStatus();
        if (status !=
            (exchange.route == Route::file ? HttpStatus::PARTIAL_CONTENT : HttpStatus::OK)) {
            throw Broken("status " + std::to_string(static_cast<int>(status)));
        }
        m_session.check(response->getBody(), exchange.payload);
    }

    sylar::Socket& socket() const { return *m_connection->getSocket(); }

private:
    void upload(const HttpRequest& request, std::string_view rest, bool misbehaves) {
        expect(m_connection->beginRequest(request));
        while (!rest.empty()) {
            expect(m_connection->write(TakePiece(rest, m_session.dice)));
            if (std::exchange(misbehaves, false)) m_session.misbehave(socket());
        }
        expect(m_connection->endRequest());
    }

    void expect(bool succeeded) const {
        if (!succeeded) throw Broken(m_connection->getFailure()->error);
    }

    Session& m_session;
    HttpConnection::ptr m_connection;
};

void SendFragments(WSConnection& connection, std::string_view rest, Dice& dice) {
    for (int opcode = WSFrameHead::BIN_FRAME; !rest.empty(); opcode = WSFrameHead::CONTINUE) {
        const std::string_view piece = TakePiece(rest, dice);
        Expect(connection.sendMessage(piece, opcode, rest.empty()) > 0, "send a frame");
        if (!rest.empty() && dice.oneIn(4)) Expect(connection.ping("ping") > 0, "ping");
    }
}

// Some receives race their timeout against the frames, which must not get lost.
WSFrameMessage::ptr ReceiveMessage(WSConnection& connection, Dice& dice) {
    WSFrameMessage::ptr message;
    if (dice.oneIn(3)) message = connection.recvMessage(dice.upTo(2ms));
    if (!message) message = connection.recvMessage();
    if (!message) throw Broken("no message: " + connection.getCloseReason());
    return message;
}

}  // namespace

void RunHttp(Session& session) {
    HttpClient client(session);
    Dice& dice = session.dice;
    const size_t count = 1 + dice.below(6);
    const size_t turningPoint = dice.below(count);
    std::vector<Exchange> pipeline;
    for (size_t i = 0; i < count; ++i) {
        const Exchange exchange{static_cast<Route>(dice.below(4)), RandomPayload(dice)};
        // An upload behind a reply that nobody reads could wait for ever.
        if (exchange.uploads() || dice.oneIn(2)) {
            for (const Exchange& sent : std::exchange(pipeline, {})) client.receive(sent);
        }
        client.send(pipeline.emplace_back(exchange), i == turningPoint);
    }
    if (session.manner == Manner::half_close) Expect(client.socket().shutdownWrite(), "half-close");
    for (const Exchange& sent : pipeline) client.receive(sent);
}

void RunWebSocket(Session& session) {
    const auto opened = WSConnection::Create(session.url() + "/ws", sylar::Deadline(24h), {},
                                             {.tls = session.tls}, {.pace = {24h}});
    if (!opened.second) throw Broken(opened.first->error);
    WSConnection& connection = *opened.second;
    std::vector<std::string_view> messages(1 + session.dice.below(6));
    for (std::string_view& message : messages) message = RandomPayload(session.dice);

    const bool halfCloses = session.manner == Manner::half_close;
    session.inBothDirections(
        [&](Dice& dice) {
            for (const std::string_view message : messages)
                SendFragments(connection, message, dice);
            if (halfCloses) Expect(connection.getSocket()->shutdownWrite(), "half-close");
        },
        [&] {
            const size_t turningPoint = session.dice.below(messages.size());
            for (size_t i = 0; i < messages.size(); ++i) {
                if (i == turningPoint) session.misbehave(*connection.getSocket());
                session.check(ReceiveMessage(connection, session.dice)->getData(), messages[i]);
            }
        });
    if (!halfCloses) connection.close();
}

}  // namespace soak
