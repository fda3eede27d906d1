// The server on real sockets. What needs no socket is in protocol_test.cc.
#include <fcntl.h>

#include "sylar/http/access_log.h"
#include "sylar/http/file_servlet.h"
#include "sylar/http/http_metrics.h"
#include "sylar/http/pace.h"
#include "sylar/sync.h"
#include "tests/http/http_rig.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"
#include "tests/support/temp_dir.h"

namespace sylar::test {
namespace {

using namespace http;

constexpr std::string_view kGetRoot = "GET / HTTP/1.1\r\nHost: h\r\n\r\n";

/// Sends a byte every few milliseconds until the server answers, and returns all that it says.
std::string Trickle(Socket& socket) {
    char first = 0;
    for (const Deadline end = kNetPatience; socket.recv(&first, 1, MSG_PEEK, 5ms) < 0;) {
        Expect(!end.expired() && socket.sendAll("x"), "trickle");
    }
    return Receive(socket);
}

}  // namespace

TEST_CASE("bodies and files of every size cross a connection whole", "[http][server]") {
    const TempDir site;
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    FileServlet::Mount(rig.routes, "/files", site.path());
    rig.start();
    HttpConnectionPool pool(rig.url(), "", 1, 0, 0, rig.options());
    for (const size_t size : {0, 1, 4096, 16 * 1024, 16 * 1024 + 1, 5 << 20}) {
        CAPTURE(size);
        const std::string body = RandomBytes(size);
        site.write("data", body);
        CHECK((BodyOf(pool.doPost("/echo", kNetPatience, {}, body)) == body));
        CHECK((BodyOf(pool.doGet("/files/data", kNetPatience)) == body));
    }
    CHECK(rig.server->getStats().accepts == 1);
}

TEST_CASE("an idle connection holds no fiber, and goes on later", "[http][server]") {
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.start();
    const uint64_t fibers = Fiber::TotalFibers();
    std::vector<Socket::ptr> clients;
    for (int i = 0; i < 60; ++i) {
        clients.push_back(rig.sent(kGetRoot));
        REQUIRE(ReceiveThrough(*clients.back(), "hello").ends_with("hello"));
    }
    rig.waitUntil(&TcpServerStats::idleConnections, clients.size());
    CHECK(Fiber::TotalFibers() < fibers + 10);
    for (const Socket::ptr& client : clients) {
        client->sendAll(kGetRoot);
        CHECK(ReceiveThrough(*client, "hello").starts_with("HTTP/1.1 200"));
    }
}

TEST_CASE("a head has one deadline, however steadily it comes", "[http][server]") {
    HttpRig rig;
    rig.server->setLimits({.headerTimeout = 100ms});
    const Socket::ptr client = rig.startAfterSending("GET / HTTP/1.1\r\nHost: h\r\nSlow: ");
    CHECK(Trickle(*client).starts_with("HTTP/1.1 408"));
}

TEST_CASE("a slow client cannot hold the server", "[http][server]") {
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    ServerLimits limits;
    const auto start = [&] {
        rig.server->setLimits(limits);
        rig.start();
    };
    SECTION("by never speaking") {
        limits.headerTimeout = 30ms;
        start();
        CHECK(Receive(*rig.connect()).empty());
    }
    SECTION("by a body below the minimum rate") {
        limits.pace = {.stallTimeout = 50ms, .minRate = 100'000};
        start();
        const auto client =
            rig.sent("POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 99999\r\n\r\n");
        CHECK(Trickle(*client).starts_with("HTTP/1.1 408"));
    }
    SECTION("by not reading") {
        limits.pace.stallTimeout = 30ms;
        rig.routes.addServlet("/endless", [](auto, auto, auto session) {
            for (const std::string piece(1 << 16, 'x'); session->write(piece);) {
            }
            return 0;
        });
        start();
        const Socket::ptr client = rig.sent("GET /endless HTTP/1.1\r\nHost: h\r\n\r\n");
        rig.waitUntil(&TcpServerStats::timeouts, 1);
    }
    rig.waitUntil(&TcpServerStats::timeouts, 1);
    rig.waitUntil(&TcpServerStats::connections, 0);
}

TEST_CASE("a handler's own time does not count against its client", "[http][server]") {
    HttpRig rig;
    rig.server->setLimits({.pace = {.stallTimeout = 10ms}});
    rig.routes.addServlet("/late", [](auto, auto, auto session) {
        session->write("early ");
        SleepFor(50ms);
        session->write("late");
        return 0;
    });
    rig.start();
    CHECK(BodyOf(rig.get("/late")) == "early late");
}

TEST_CASE("a reader that keeps up the rate is not cut off while the kernel's buffer drains",
          "[http][server]") {
    // The kernel wakes a writer only once a third of its buffer is free.
    int tries = 0;
    http::detail::Pace pace(PaceLimits{.stallTimeout = 1ms, .minRate = 1});
    const auto sendToSlowReader = [&](Deadline deadline) -> ssize_t {
        if (++tries % 3 == 0) return 1000;
        SleepUntil(deadline);
        errno = ETIMEDOUT;
        return -1;
    };
    for (int i = 0; i < 3; ++i) CHECK(pace.run(sendToSlowReader) == 1000);
}

TEST_CASE("a pipelined reply does not wait for a later handler that parks", "[http][server]") {
    Channel<int> gate;
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.routes.addServlet("/poll", [&](auto, auto response, auto) {
        response->setBody(gate.pop() ? "news" : "cancelled");
        return 0;
    });
    rig.start();
    const std::string pair = std::string(kGetRoot) + "GET /poll HTTP/1.1\r\nHost: h\r\n\r\n";
    const Socket::ptr client = rig.sent(pair + pair);
    for (int i = 0; i < 2; ++i) {
        REQUIRE(ReceiveThrough(*client, "hello").starts_with("HTTP/1.1 200"));
        gate.push(i);
        REQUIRE(ReceiveThrough(*client, "news").starts_with("HTTP/1.1 200"));
    }
}

TEST_CASE("half of a reply to HTTP/1.0 does not pass for a whole one", "[http][server]") {
    const LogCapture errors("system");
    const bool fails = GENERATE(false, true);
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.routes.addServlet("/rows", [&](auto, auto, auto session) {
        session->write("first row");
        return fails ? throw std::runtime_error("the database has gone") : 0;
    });
    rig.start();
    const auto request = std::make_shared<HttpRequest>(0x10);
    request->setPath("/rows");
    CHECK(HttpConnection::DoRequest(request, rig.url(), kNetPatience, rig.options())->ok() ==
          !fails);
}

TEST_CASE("a closing reply ends the stream, even if its handler keeps the socket",
          "[http][server]") {
    Channel<Socket::ptr> kept(1);
    HttpRig rig;
    rig.routes.addServlet(
        "/", [&](auto, auto, auto session) { return !kept.push(session->getSocket()); });
    rig.start();
    CHECK(Receive(*rig.sent("GET / HTTP/1.0\r\n\r\n")).starts_with("HTTP/1.0 200"));
}

TEST_CASE("a refusal reaches a client that is still sending", "[http][server]") {
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.server->setLimits({.request = {.maxBodySize = 1000}});
    rig.start();
    const auto result = HttpConnection::DoPost(rig.url("/echo"), kNetPatience, {},
                                               std::string(8 << 20, 'x'), rig.options());
    CHECK_THAT(BodyOf(result), Containing("413"));
}

TEST_CASE("a client that has finished sending still gets its replies", "[http][server]") {
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.start();
    const Socket::ptr client = rig.sent(std::string(kGetRoot) + std::string(kGetRoot));
    client->shutdownWrite();
    const std::string replies = Receive(*client);
    CHECK(replies.ends_with("hello"));
    CHECK_THAT(replies, Containing("helloHTTP/1.1 200"));
}

TEST_CASE("a client whose requests never pause does not starve another", "[http][server]") {
    HttpRig rig;
    rig.start();
    const Socket::ptr greedy = rig.connect();
    std::string batch;
    for (int i = 0; i < 1000; ++i) batch += kGetRoot;
    const std::jthread writer([&] {
        while (greedy->sendAll(batch)) {
        }
    });
    const std::jthread reader([&] {
        for (char sink[1 << 16]; greedy->recv(sink, sizeof sink) > 0;) {
        }
    });
    WaitUntil([&] { return rig.server->getStats().bytesSent > 0; });
    CHECK(BodyOf(rig.get("/")) == "hello");
    greedy->shutdown();
}

TEST_CASE("events arrive as they are sent, and their handler ends", "[http][server]") {
    Channel<std::string> events;
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.routes.addServlet("/events", [&](auto, auto, auto session) {
        for (const std::string& event : events) {
            if (!session->sendEvent(event)) break;
        }
        events.close();
        return 0;
    });
    rig.start();
    const Socket::ptr client = rig.sent("GET /events HTTP/1.1\r\nHost: h\r\n\r\n");
    events.push("one");
    CHECK_THAT(ReceiveThrough(*client, "data: one\n\n"), Containing("text/event-stream"));
    SECTION("when the client leaves") {
        client->close();
        WaitUntil([&] { return !events.push("more"); });
    }
    SECTION("when the server stops") {
        rig.server->stop(Deadline::Never());
        events.push("last");
        CHECK(ReceiveThrough(*client, "0\r\n\r\n").ends_with("\r\n0\r\n\r\n"));
        client->close();
    }
    rig.waitUntil(&TcpServerStats::connections, 0);
}

TEST_CASE("a file that shrinks while it is sent ends the connection", "[http][server]") {
    const TempDir site;
    const std::string path = site.write("data", "short");
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    const uint64_t claimed = GENERATE(10, 100'000);
    rig.routes.addServlet("/file", [&](auto, auto response, auto) {
        response->setFileBody({UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)), 0, claimed});
        return 0;
    });
    rig.start();
    CHECK(rig.get("/file")->code() == HttpResult::Error::SEND_CLOSE_BY_PEER);
}

TEST_CASE("a stopping server finishes busy connections and closes idle ones", "[http][server]") {
    Channel<int> gate;
    HttpRig rig(GENERATE(Security::plain, Security::tls));
    rig.server->setOptions({.idleGrace = 0s});
    rig.routes.addServlet("/busy", [&](auto, auto response, auto) {
        response->setBody(gate.pop() && gate.pop() ? "done" : "cancelled");
        return 0;
    });
    rig.start();
    const Socket::ptr idle = rig.sent(kGetRoot);
    ReceiveThrough(*idle, "hello");
    const Socket::ptr silent = rig.connect();
    const Socket::ptr busy = rig.sent("GET /busy HTTP/1.1\r\nHost: h\r\n\r\n");
    gate.push(1);
    rig.server->stop(Deadline::Never());
    CHECK(Receive(*idle).empty());
    CHECK(Receive(*silent).empty());
    gate.push(2);
    CHECK(Receive(*busy).ends_with("Connection: close\r\n\r\ndone"));
    busy->close();
    CHECK(rig.server->join(kNetPatience));
}

TEST_CASE("a stopping server loses no request of clients that keep it busy", "[http][server]") {
    HttpRig rig(Security::plain, 2);
    rig.server->setOptions({.idleGrace = kNetPatience});
    rig.start();
    IOManager clients(1, false);
    std::atomic<int> started{0};
    std::vector<std::future<std::string>> endings(20);
    for (auto& ending : endings) {
        ending = OnFiber(clients, [&]() -> std::string {
            HttpConnection connection(rig.connect());
            for (int count = 0;; ++count) {
                const HttpResult::ptr result = connection.doRequest(HttpRequest(0x11, false));
                if (count == 0) ++started;
                if (!result->ok() || result->response->isClose()) return BodyOf(result);
            }
        });
    }
    WaitUntil([&] { return started == 20; });
    rig.server->stop(Deadline::Never());
    for (auto& ending : endings) CHECK(ending.get() == "hello");
}

TEST_CASE("servlets run on the worker, when that is not the one for I/O", "[http][server]") {
    IOManager servlets(1, false);
    IOManager io(1, false);
    const auto server = std::make_shared<HttpServer>(true, &servlets, &io);
    server->getServletDispatch()->addServlet("/", [&](auto, auto, auto session) {
        session->write(IOManager::GetThis() == &servlets ? "right" : "wrong");
        return 0;
    });
    REQUIRE((server->bind(Loopback()) && server->start()));
    HttpConnectionPool pool("http://" + server->getSocks()[0]->getLocalAddress()->toString(), "",
                            1);
    for (int i = 0; i < 3; ++i) CHECK(BodyOf(pool.doGet("/", kNetPatience)) == "right");
    server->stop(Deadline::Immediate());
    server->join();
}

TEST_CASE("a connection goes on at home after its handler has moved away", "[http][server]") {
    IOManager away(1, false);
    std::atomic<int> atHome{0};
    HttpRig rig;
    rig.routes.addServlet("/", [&](auto, auto, auto) {
        away.switchTo();
        return 0;
    });
    rig.server->addObserver([&](const auto&) { atHome += IOManager::GetThis() == &rig.manager; });
    rig.start();
    CHECK(rig.get("/")->ok());
    CHECK(atHome == 1);
}

TEST_CASE("a request that its handler keeps does not keep the connection", "[http][server]") {
    Channel<HttpSession::ptr> kept(1);
    HttpRig rig;
    rig.routes.addServlet("/", [&](auto, auto, auto session) { return !kept.push(session); });
    rig.start();
    CHECK(Receive(*rig.sent("GET / HTTP/1.0\r\n\r\n")).starts_with("HTTP/1.0 200"));
    const HttpSession::ptr session = *kept.pop();
    WaitUntil([&] { return !session->getSocket(); });
}

TEST_CASE("an observer that throws leaves nothing for the next client", "[http][server]") {
    const LogCapture errors("system");
    HttpRig rig;
    rig.routes.addServlet("/secret", [](auto request, auto response, auto) {
        response->setBody(request->getHeader("Secret", "none"));
        return 0;
    });
    rig.server->addObserver([](const HttpRecord& record) {
        if (record.request.getPath() == "/") throw 1;
    });
    rig.start();
    Receive(*rig.sent("GET / HTTP/1.0\r\nSecret: 42\r\n\r\n"));
    CHECK(BodyOf(rig.get("/secret")) == "none");
}

TEST_CASE("observers see every reply, and the log keeps a client's text as text",
          "[http][server]") {
    const LogCapture log("access");
    const LogCapture errors("system");
    const HttpMetrics metrics;
    HttpRig rig;
    rig.server->addObserver([](const HttpRecord&) { throw std::runtime_error("broken"); });
    rig.server->addObserver(AccessLog());
    rig.server->addObserver(metrics);
    rig.start();
    Receive(*rig.sent("GET /?q=\"x HTTP/1.0\r\nUser-Agent: a\" \xff\r\n\r\n"));
    Receive(*rig.sent("\x16\x03\x01"));
    CHECK(rig.get("/_/config")->response->getStatus() == HttpStatus::NOT_FOUND);

    CHECK_THAT(log.text(), Containing(R"("GET /?q=%22x HTTP/1.0" 200 5 "-" "a\x22 \xff" )"));
    CHECK_THAT(log.text(), Containing(R"("-" 400 )"));
    CHECK_THAT(errors.text(), Containing("broken"));
    const HttpMetrics::Totals totals = metrics.totals();
    CHECK(totals.requests == 3);
    CHECK(totals.byClass[2] == 1);
    CHECK(totals.byClass[4] == 2);
}

}  // namespace sylar::test
