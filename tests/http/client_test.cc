#include "sylar/sync.h"
#include "tests/http/http_rig.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

using namespace http;
using Code = HttpResult::Error;

const std::string kOkLine = "HTTP/1.1 200 OK\r\n";
const std::string kOkReply = kOkLine + "Content-Length: 2\r\n\r\nok";

void AnswerAll(Socket& client, int) {
    while (!ReceiveThrough(client).empty()) client.sendAll(kOkReply);
}

}  // namespace

TEST_CASE("a reply is read however it is framed", "[http][client]") {
    const std::string reply = GENERATE(
        as<std::string>(), kOkReply, kOkLine + "\r\nok", "HTTP/1.0 200 \r\n\r\nok",
        kOkLine + "Transfer-Encoding: chunked\r\n\r\n1\r\no\r\n1;a=b\r\nk\r\n0\r\nSum: 1\r\n\r\n",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + kOkReply,
        kOkLine + "Folded: a\r\n b\r\nContent-Length: 2\r\n\r\nok");
    CAPTURE(reply);
    CHECK(BodyOf(HttpConnection::DoGet(ScriptedHttp(reply).url, kNetPatience)) == "ok");
}

TEST_CASE("a reply that is cut, malformed or too large is a failure", "[http][client]") {
    const std::string large(101, 'x');
    const auto [reply, code] = GENERATE_COPY(table<std::string, Code>({
        {"", Code::SEND_CLOSE_BY_PEER},
        {kOkLine + "Content-Length: 3\r\n\r\nok", Code::SEND_CLOSE_BY_PEER},
        {kOkLine + "Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", Code::SEND_CLOSE_BY_PEER},
        {"SSH-2.0-x\r\n\r\n", Code::INVALID_RESPONSE},
        {kOkLine + "Content-Length: 2\r\nContent-Length: 3\r\n\r\nok", Code::INVALID_RESPONSE},
        {kOkLine + "Content-Length: 101\r\n\r\n", Code::RESPONSE_TOO_LARGE},
        {kOkLine + "Transfer-Encoding: chunked\r\n\r\n65\r\n" + large, Code::RESPONSE_TOO_LARGE},
        {kOkLine + "\r\n" + large, Code::RESPONSE_TOO_LARGE},
        {kOkLine + "Long: " + large + large + "\r\n\r\n", Code::RESPONSE_TOO_LARGE},
    }));
    CAPTURE(reply);
    const MessageLimits limits{.maxHeaderSize = 200, .maxBodySize = 100};
    const auto result =
        HttpConnection::DoGet(ScriptedHttp(reply).url, kNetPatience, {}, {}, {.limits = limits});
    CHECK(result->code() == code);
    CHECK_FALSE(result->response);
}

TEST_CASE("replies to HEAD, 204 and 304 have no body to wait for", "[http][client]") {
    const auto [method, status] = GENERATE(table<HttpMethod, std::string>(
        {{HttpMethod::HEAD, "200"}, {HttpMethod::GET, "204"}, {HttpMethod::GET, "304"}}));
    const std::string reply = "HTTP/1.1 " + status + " X\r\nContent-Length: 99999999999\r\n\r\n";
    const ScriptedHttp server([&](Socket& client, int) {
        while (!ReceiveThrough(client).empty()) client.sendAll(reply);
    });
    HttpConnectionPool pool(server.url, "", 1);
    for (int i = 0; i < 2; ++i) CHECK(BodyOf(pool.doRequest(method, "/", kNetPatience)).empty());
    CHECK(server.connections == 1);
}

TEST_CASE("a request carries its URL's parts, and no text can add to it", "[http][client]") {
    const ScriptedHttp mirror(
        [](Socket& client, int) { client.sendAll(kOkLine + "\r\n" + ReceiveThrough(client)); });
    const std::string host = mirror.rig.address->toString();
    CHECK(BodyOf(
              HttpConnection::DoGet("http://a:b%21@" + host + "/p%20?q#f", 20'000, {{"X", "y"}})) ==
          "GET /p%20?q HTTP/1.1\r\nX: y\r\nAuthorization: Basic YTpiIQ==\r\nHost: " + host +
              "\r\nConnection: close\r\n\r\n");
    HttpConnectionPool pool(mirror.url, "named.test", 1);
    CHECK(BodyOf(pool.doGet("/a b\r\nX: y", kNetPatience)) ==
          "GET /a%20b%0D%0AX:%20y HTTP/1.1\r\nHost: named.test\r\n\r\n");
    CHECK(pool.doGet("/", kNetPatience, {{"X", "y\r\nZ: 1"}})->code() == Code::INVALID_REQUEST);
    for (const std::string& url : {host, "ftp://" + host, mirror.url + "/a b", std::string()}) {
        CHECK(HttpConnection::DoGet(url, kNetPatience)->code() == Code::INVALID_URL);
    }
    CHECK(mirror.connections == 2);
}

TEST_CASE("a refused connection is named as such", "[http][client]") {
    const Socket::ptr bound = Socket::CreateTCPSocket();
    REQUIRE(bound->bind(Loopback()));
    const auto result =
        HttpConnection::DoGet("http://" + bound->getLocalAddress()->toString(), 20s);
    CHECK(result->code() == Code::CONNECT_FAIL);
    CHECK_THAT(result->error, Containing("refused"));
}

TEST_CASE("one deadline bounds every step of a request", "[http][client]") {
    const Socket::ptr deaf = Listening();
    const std::string address = deaf->getLocalAddress()->toString();
    SECTION("the handshake") {
        const HttpClientOptions options{.tls = TlsContexts::Get().client};
        CHECK(HttpConnection::DoGet("https://" + address, 30, {}, {}, options)->code() ==
              Code::TIMEOUT);
    }
    SECTION("sending") {
        const std::string body(16 << 20, 'x');
        CHECK(HttpConnection::DoPost("http://" + address, 30, {}, body)->code() == Code::TIMEOUT);
    }
    SECTION("a reply that never pauses and never ends") {
        const ScriptedHttp server([](Socket& client, int) {
            while (client.sendAll("HTTP/1.1 100 Continue\r\n\r\n")) {
            }
        });
        CHECK(HttpConnection::DoGet(server.url, 30ms)->code() == Code::TIMEOUT);
    }
    SECTION("or a cancellation does") {
        TestRuntime runtime;
        auto call = runtime.spawn([&] { return HttpConnection::DoGet("http://" + address, 1h); });
        runtime.waitUntilParked(call);
        call.cancel();
        CHECK(call.join()->code() == Code::CANCELLED);
    }
}

TEST_CASE("a connection's deadline bounds its close too", "[http][client]") {
    const ScriptedHttp silent([](Socket&, int) { SleepFor(1h); }, TlsContexts::Get().server);
    HttpConnection::ptr connection =
        HttpConnection::Create(silent.url, 20s, {.tls = TlsContexts::Get().client}).second;
    REQUIRE(connection->sendRequest(std::make_shared<HttpRequest>()) > 0);
    connection->setDeadline(Deadline::Immediate());
    IOManager manager(1, false);
    const auto closed = OnFiber(manager, [&] { connection = nullptr; });
    Settle(manager);
    CHECK(closed.wait_for(0s) == std::future_status::ready);
}

TEST_CASE("a server must prove its name", "[http][client]") {
    const LogCapture refusals("system");
    HttpRig rig(Security::tls);
    rig.start();
    const auto ask = [&](const std::string& name, const HttpClientOptions& options) {
        return HttpConnectionPool(rig.url(), name, 1, 0, 0, options)
            .doGet("/", kNetPatience)
            ->code();
    };
    CHECK(ask("named.test:8443", rig.options()) == Code::OK);
    CHECK(ask("other.test", rig.options()) == Code::TLS_FAIL);
    CHECK(ask("", {}) == Code::TLS_FAIL);
}

TEST_CASE("a body that ends with its TLS connection needs a close_notify", "[http][client]") {
    const bool clean = GENERATE(true, false);
    const ScriptedHttp server(
        [&](Socket& client, int) {
            ReceiveThrough(client);
            client.sendAll(kOkLine + "\r\nok");
            if (!clean) client.Socket::close();
        },
        TlsContexts::Get().server);
    CHECK(
        HttpConnection::DoGet(server.url, 20s, {}, {}, {.tls = TlsContexts::Get().client})->ok() ==
        clean);
}

TEST_CASE("a connection streams both ways, and pipelines", "[http][client]") {
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.start();
    HttpConnection connection(rig.connect());
    const auto request = std::make_shared<HttpRequest>(0x11, false);
    request->setMethod(HttpMethod::PUT);
    request->setPath("/echo");
    CHECK((connection.beginRequest(*request) && connection.write("one ") && connection.write("") &&
           connection.write("two") && connection.endRequest()));
    request->setBody("three");
    CHECK(connection.sendRequest(request) > 0);

    REQUIRE(connection.recvResponseHead());
    std::string start(3, '\0');
    CHECK(connection.readBody(start.data(), 1) == 1);
    CHECK(start[0] == 'o');
    CHECK(connection.recvResponse()->getBody() == "three");

    request->setHeader("Content-Length", "6");
    CHECK((connection.beginRequest(*request) && !connection.endRequest()));
    CHECK(connection.getFailure()->code() == Code::INVALID_REQUEST);
}

TEST_CASE("a pool opens no more connections than its size", "[http][pool]") {
    HttpRig rig(Security::plain, 2);
    rig.start();
    HttpConnectionPool pool(rig.url(), "", 3);
    IOManager clients(2, false);
    std::atomic<int> right{0};
    TaskGroup group(clients);
    for (int i = 0; i < 300; ++i) {
        group.spawn([&, text = std::to_string(i)] {
            right += BodyOf(pool.doPost("/echo", kNetPatience, {}, text)) == text;
        });
    }
    group.wait();
    CHECK(right == 300);
    CHECK(rig.server->getStats().accepts <= 3);
}

TEST_CASE("a request that gives up leaves the pool its place, and no late reply", "[http][pool]") {
    const ScriptedHttp server([](Socket& client, int number) {
        if (number > 0) return AnswerAll(client, number);
        Receive(client);
    });
    HttpConnectionPool pool(server.url, "", 1);
    TestRuntime runtime;
    auto holder = runtime.spawn([&] { return pool.doGet("/", 1h); });
    WaitUntil([&] { return server.connections == 1; });
    CHECK(pool.doGet("/", 10ms)->code() == Code::TIMEOUT);
    holder.cancel();
    CHECK(holder.join()->code() == Code::CANCELLED);
    CHECK(BodyOf(pool.doGet("/", kNetPatience)) == "ok");
    CHECK(server.connections == 2);
}

TEST_CASE("a pool retires a connection by its requests or its age", "[http][pool]") {
    const ScriptedHttp server(AnswerAll);
    SECTION("requests") {
        HttpConnectionPool pool(server.url, "", 1, 0, 2);
        for (int i = 0; i < 5; ++i) CHECK(pool.doGet("/", kNetPatience)->ok());
        CHECK(server.connections == 3);
    }
    SECTION("age") {
        HttpConnectionPool pool(server.url, "", 1, 5);
        WaitUntil([&] { return pool.doGet("/", kNetPatience)->ok() && server.connections > 1; });
    }
}

TEST_CASE("a pool never reuses a connection that has closed or said too much", "[http][pool]") {
    const std::string surplus = GENERATE("", "HTTP/1.1 408 X\r\nContent-Length: 0\r\n\r\n");
    const ScriptedHttp server(kOkReply + surplus);
    HttpConnectionPool pool(server.url, "", 1);
    // On a fiber, where a read may be skipped because the poller has reported nothing.
    TestRuntime().run([&] {
        for (int i = 0; i < 3; ++i) {
            Expect(BodyOf(pool.doPost("/", kNetPatience)) == "ok", "post");
            server.rig.waitUntil(&TcpServerStats::connections, 0);
        }
    });
    CHECK(server.connections == 3);
}

TEST_CASE("only an idempotent, unanswered request is sent again, and once", "[http][pool]") {
    struct Case {
        HttpMethod method;
        std::string lastWords;
        bool secondAnswers;
        bool succeeds;
        int connections;
    };
    const Case test =
        GENERATE(Case{HttpMethod::GET, "", true, true, 2}, Case{HttpMethod::PUT, "", true, true, 2},
                 Case{HttpMethod::POST, "", true, false, 1},
                 Case{HttpMethod::GET, "HTTP/1.1 2", true, false, 1},
                 Case{HttpMethod::GET, "", false, false, 2});
    const ScriptedHttp server([&](Socket& client, int number) {
        ReceiveThrough(client);
        if (number == 0 || test.secondAnswers) client.sendAll(kOkReply);
        if (number > 0) return;
        ReceiveThrough(client);
        client.sendAll(test.lastWords);
    });
    HttpConnectionPool pool(server.url, "", 1);
    REQUIRE(pool.doGet("/", kNetPatience)->ok());
    CHECK(pool.doRequest(test.method, "/", kNetPatience)->ok() == test.succeeds);
    CHECK(server.connections == test.connections);
}

}  // namespace sylar::test
