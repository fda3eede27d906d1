// Both ends of a WebSocket on real sockets. Frames by themselves are in ws_frames_test.cc.
#include "sylar/http/ws_connection.h"
#include "sylar/http/ws_handshake.h"
#include "sylar/http/ws_server.h"
#include "sylar/sync.h"
#include "tests/http/http_rig.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

using namespace http;

const std::string kOpening =
    "GET /ws HTTP/1.1\r\nHost: site.test:81\r\nUpgrade: websocket\r\n"
    "Connection: keep-alive, Upgrade\r\nSec-WebSocket-Version: 13\r\n";
const std::string kKeyLine = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

/// "/ws" echoes, and hands over each session when it opens and when it has closed.
struct EchoRig {
    explicit EchoRig(Security security = Security::plain, WSOptions options = {})
        : http(security, 2) {
        const auto echo = [](auto, auto message, auto session) {
            if (message->getData() == "throw") throw std::runtime_error("secret");
            return message->getData() == "quit" || session->sendMessage(message) < 0;
        };
        const auto tell = [](Channel<WSSession::ptr>& channel) {
            return [&channel](auto, auto session) { return !channel.push(session); };
        };
        http.routes.addServlet(
            "/ws", std::make_shared<FunctionWSServlet>(echo, tell(opened), tell(closed), options));
    }

    WSConnection::ptr open(const HeaderMap& headers = {}) {
        if (!http.address) http.start();
        const std::string url = "ws" + http.url("/ws").substr(4);
        auto [result, connection] =
            WSConnection::Create(url, kNetPatience, headers, http.options());
        if (!connection) throw std::runtime_error(result->error);
        return connection;
    }

    Channel<WSSession::ptr> opened{16};
    Channel<WSSession::ptr> closed{16};
    HttpRig http;
};

std::string NextText(WSEndpoint& endpoint) {
    const WSFrameMessage::ptr message = endpoint.recvMessage(kNetPatience);
    if (message) return message->getData();
    return "closed with " + std::to_string(static_cast<int>(endpoint.getCloseCode()));
}

}  // namespace

TEST_CASE("a WebSocket echoes, and closes with a handshake", "[websocket]") {
    EchoRig rig(GENERATE(Security::plain, Security::tls), {.protocols = {"v2", "v1"}});
    const WSConnection::ptr client = rig.open({{"Sec-WebSocket-Protocol", "v1, v2"}});
    CHECK(client->getProtocol() == "v2");
    for (const size_t size : {0, 125, 126, 65536, 1 << 20}) {
        const std::string data = RandomBytes(size);
        CHECK(client->sendMessage(data, WSFrameHead::BIN_FRAME) > 0);
        CHECK((NextText(*client) == data));
    }
    CHECK_FALSE(client->recvMessage(5ms));
    CHECK(client->isOpen());

    client->close(static_cast<WSCloseCode>(4001), "bye");
    const WSSession::ptr session = *rig.closed.pop(kNetPatience);
    CHECK(static_cast<int>(client->getCloseCode()) == 4001);
    CHECK(session->getCloseReason() == "bye");
    CHECK(session->sendMessage("late") < 0);
    rig.http.waitUntil(&TcpServerStats::connections, 0);
}

TEST_CASE("the server says why it ends a WebSocket", "[websocket]") {
    const LogCapture log("system");
    EchoRig rig(GENERATE(Security::plain, Security::tls),
                {.limits = WSLimits{.maxMessageSize = 9}});
    const WSConnection::ptr client = rig.open();
    const auto endAfter = [&](const std::string& text) {
        client->sendMessage(text);
        return NextText(*client);
    };
    SECTION("a callback asks") { CHECK(endAfter("quit") == "closed with 1000"); }
    SECTION("a callback throws") {
        CHECK(endAfter("throw") == "closed with 1011");
        CHECK(client->getCloseReason().empty());
        CHECK_THAT(log.text(), Containing("secret"));
    }
    SECTION("a message is too large") {
        CHECK(endAfter(std::string(1 << 20, 'x')) == "closed with 1009");
    }
    SECTION("it is stopping") {
        rig.http.server->stop(Deadline::Never());
        CHECK(NextText(*client) == "closed with 1001");
        CHECK(rig.http.server->join(kNetPatience));
    }
    CHECK(rig.closed.pop(kNetPatience));
}

TEST_CASE("a silent client is pinged, and then dropped", "[websocket]") {
    EchoRig rig;
    rig.http.server->setOptions({.idleTimeout = 200ms});
    const Socket::ptr client = rig.http.startAfterSending(kOpening + kKeyLine + "\r\n");
    CHECK(ReceiveThrough(*client).starts_with("HTTP/1.1 101"));
    CHECK(Receive(*client, 6) == std::string("\x89\x00\x88\x02\x03\xe9", 6));
    client->close();
    CHECK(rig.closed.pop(kNetPatience));
}

TEST_CASE("frames stay whole while a large write is parked and the peer pings", "[websocket]") {
    EchoRig rig(GENERATE(Security::plain, Security::tls));
    const WSConnection::ptr client = rig.open();
    const WSSession::ptr session = *rig.opened.pop(kNetPatience);
    const std::string large = RandomBytes(12 << 20);
    TestRuntime runtime;
    auto writer =
        runtime.spawn([&] { return session->sendMessage(large, WSFrameHead::BIN_FRAME); });
    runtime.waitUntilParked(writer);
    client->ping("are you there");
    client->sendMessage("after");
    WaitUntil([&] { return session->getBytesReceived() == 6 + 13 + 6 + 5; });
    CHECK_FALSE(writer.done());

    CHECK((NextText(*client) == large));
    CHECK(NextText(*client) == "after");
    CHECK(client->getBytesReceived() == 10 + large.size() + 2 + 13 + 2 + 5);  // With the pong.
    CHECK(writer.join() > 0);
}

TEST_CASE("fibers on several threads send fragments that never mix", "[websocket]") {
    constexpr int kSenders = 6;
    constexpr int kEach = 40;
    EchoRig rig(GENERATE(Security::plain, Security::tls));
    const WSConnection::ptr client = rig.open();
    IOManager senders(3, false);
    TaskGroup group(senders);
    for (int i = 0; i < kSenders; ++i) {
        group.spawn([&, half = std::string(3000, static_cast<char>('a' + i))] {
            for (int n = 0; n < kEach; ++n) {
                client->sendMessage(half, WSFrameHead::TEXT_FRAME, false);
                client->ping();
                client->sendMessage(half);
            }
        });
    }
    int whole = 0;
    for (int i = 0; i < kSenders * kEach; ++i) {
        const std::string text = NextText(*client);
        whole += text == std::string(6000, text[0]);
    }
    CHECK(whole == kSenders * kEach);
}

TEST_CASE("closing ends a parked reader, and both ends may close at once", "[websocket]") {
    EchoRig rig;
    const WSConnection::ptr client = rig.open();
    const WSSession::ptr session = *rig.opened.pop(kNetPatience);
    TestRuntime runtime;
    auto reader = runtime.spawn([&] { return NextText(*client); });
    runtime.waitUntilParked(reader);
    auto other = runtime.spawn([&] { session->close(); });
    client->close();
    other.join();
    CHECK(reader.join() == "closed with 1000");
    CHECK(session->getCloseCode() == WSCloseCode::normal);
}

TEST_CASE("a handshake is checked, and so is the page that it comes from", "[websocket]") {
    EchoRig rig(Security::plain, {.allowedOrigins = {"https://friend.test"}});
    rig.http.start();
    const auto status = [&](const std::string& head) {
        return ReceiveThrough(*rig.http.sent(head + "\r\n")).substr(9, 3);
    };
    const std::string good = kOpening + kKeyLine;
    CHECK(status(good + "Origin: http://site.test:81\r\n") == "101");
    CHECK(status(good + "Origin: https://friend.test\r\n") == "101");
    CHECK(status(good + "Origin: http://site.test.other.test\r\n") == "403");
    CHECK(status(good + "Origin: http://site.test:82\r\n") == "403");
    CHECK(status(good + "Origin: http://site.test\r\n") == "403");
    CHECK(status(good + "Origin: null\r\n") == "403");
    CHECK(status(kOpening + "Sec-WebSocket-Key: short\r\n") == "400");
    CHECK(status("GET /ws HTTP/1.1\r\nHost: h\r\n") == "426");
    CHECK(status("PUT" + good.substr(3)) == "405");
}

TEST_CASE("a frame that comes with the handshake is not lost, on a WSServer", "[websocket]") {
    IOManager workers(1, false);
    const auto server = std::make_shared<WSServer>(&workers);
    server->getWSServletDispatch()->addServlet(
        "/ws", [](auto, auto message, auto session) { return session->sendMessage(message) < 0; });
    REQUIRE((server->bind(Loopback()) && server->start()));
    const Socket::ptr client = ConnectedTo(server->getSocks()[0]->getLocalAddress());
    client->sendAll(kOpening + kKeyLine + std::string("\r\n\x81\x82\0\0\0\0hi", 10));
    ReceiveThrough(*client);
    CHECK(Receive(*client, 4) == "\x81\x02hi");
    server->stop(Deadline::Immediate());
}

TEST_CASE("a client opens only what answers its own handshake", "[websocket]") {
    const auto [more, error] = GENERATE(table<std::string, std::string>({
        {"", "ok"},
        {"x", "Accept is wrong"},
        {"\r\nSec-WebSocket-Extensions: permessage-deflate", "extension"},
        {"\r\nSec-WebSocket-Protocol: chat", "not offered"},
    }));
    const ScriptedHttp server([more = more](Socket& client, int) {
        ReceiveThrough(client, "Sec-WebSocket-Key: ");
        const std::string accept = http::detail::WebSocketAccept(Receive(client, 24));
        ReceiveThrough(client);
        client.sendAll(
            "HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
            "Sec-WebSocket-Accept: " +
            accept + more + "\r\n\r\n\x81\x02hi");
    });
    const auto [result, client] = WSConnection::Create(server.url, kNetPatience);
    CHECK_THAT(result->error, Containing(error));
    CHECK((client ? NextText(*client) : "") == (more.empty() ? "hi" : ""));
}

}  // namespace sylar::test
