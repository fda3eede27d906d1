// The server's protocol engine, run from memory.
#include <random>

#include "tests/http/memory_transport.h"
#include "tests/http/mirror_routes.h"
#include "tests/support/catch.h"

namespace sylar::http {
namespace {

using test::Containing;

std::string Head(const std::string& methodAndTarget, const std::string& fields = "") {
    return methodAndTarget + " HTTP/1.1\r\nHost: h\r\n" + fields + "\r\n";
}

const std::string kChunkedField = "Transfer-Encoding: chunked\r\n";

struct EchoServer : test::MemoryServer {
    EchoServer() {
        limits.request = {.maxLineSize = 100, .maxHeaderSize = 300, .maxBodySize = 20};
        routes.addGlobServlet("*", [](const auto& request, const auto& response, const auto&) {
            response->setBody(request->getPath() + request->getBody());
            return 0;
        });
    }

    /// Routes "/x" to `handler(request, response, session)`, which takes references.
    template <class Handler>
    void on(Handler handler, std::optional<uint64_t> streamLimit = std::nullopt) {
        const auto call = [handler](HttpRequest::ptr request, HttpResponse::ptr response,
                                    HttpSession::ptr session) {
            handler(*request, *response, *session);
            return 0;
        };
        routes.addServlet("/x", streamLimit ? std::make_shared<StreamingServlet>(*streamLimit, call)
                                            : std::make_shared<FunctionServlet>(call));
    }
};

std::string RandomRequest(std::mt19937& random) {
    const auto pick = [&](std::initializer_list<std::string> choices) {
        return choices.begin()[random() % choices.size()];
    };
    const std::string payload(random() % 40, 'p');
    std::string fields = pick({"", "", "Cookie: a=%41\r\n", "Expect: 100-continue\r\n",
                               "X: " + std::string(random() % 280, 'x') + "\r\n"});
    std::string body;
    if (random() % 3 == 0) {
        fields += "Content-Length: " + std::to_string(payload.size()) + "\r\n";
        body = payload;
    } else if (random() % 2 == 0) {
        fields += kChunkedField;
        for (auto chunks = random() % 4; chunks > 0; --chunks) {
            body += pick({"1\r\nz\r\n", "00a;n=\"v\"\r\n0123456789\r\n", "2\r\n\r\n\r\n"});
        }
        body += pick({"0\r\n\r\n", "000;e\r\nT: 1\r\nU: 2\r\n\r\n"});
    }
    std::string text =
        pick({"", "", "", "\r\n"}) +
        Head(pick({"GET", "POST", "PUT", "HEAD"}) + " " +
                 pick({"/", "/pipe", "/pipe", "/u/1/../2/3?a=%20", "/throw", "http://o/p"}),
             fields) +
        body;
    if (random() % 8 == 0) text[random() % text.size()] = pick({"\r", "\n", " ", "0", ":"})[0];
    return text;
}

}  // namespace

TEST_CASE("any split of a request stream gives the same replies", "[http][property]") {
    test::MemoryServer server;
    server.limits.request = {.maxLineSize = 100, .maxHeaderSize = 300, .maxBodySize = 36};
    test::AddMirrorRoutes(server.routes, 36);
    for (uint32_t seed = 0; seed < 400; ++seed) {
        std::mt19937 random(seed);
        std::string stream;
        for (auto count = 1 + random() % 6; count > 0; --count) stream += RandomRequest(random);
        if (seed % 5 == 0) stream.resize(random() % stream.size());
        INFO("seed " << seed << ": " << stream);
        const std::string whole = server.ask(stream);
        for (const size_t most : {1, 2, 7, 64}) {
            REQUIRE(server.ask(stream, [&] { return 1 + random() % most; }) == whole);
        }
    }
    // The streams did reach the paths that matter.
    for (const int status : {200, 400, 413, 431, 500}) {
        CHECK(std::count(server.statuses.begin(), server.statuses.end(), status) > 50);
    }
}

TEST_CASE("an empty line after a request starts no other, however it is split", "[http]") {
    test::MemoryServer server;
    server.ask("GET / HTTP/1.1\r\nHost: h\r\n\r\n\r\n", [] { return 1; });
    CHECK(server.statuses == std::vector{404});
}

TEST_CASE("pipelined requests are answered in order, in one write", "[http]") {
    EchoServer server;
    test::MemoryTransport transport("\r\n" + Head("GET /a") +
                                    Head("POST /b", "Content-Length: 2\r\n") + "hi\r\n" +
                                    Head("HEAD /c"));
    server.serve(transport);
    CHECK(transport.sends == 1);
    CHECK_THAT(transport.output, Containing(" GMT\r\n"));
    CHECK_THAT(transport.output, Containing("Content-Length: 2\r\n\r\n/aHTTP/1.1 200 OK\r\n"));
    CHECK_THAT(transport.output, Containing("Content-Length: 4\r\n\r\n/bhiHTTP/1.1 200 OK\r\n"));
    CHECK(transport.output.ends_with("Content-Length: 2\r\n\r\n"));
}

TEST_CASE("a connection stays open as its version and fields say", "[http]") {
    const auto [request, reply, answered] = GENERATE(table<std::string, std::string, size_t>({
        {Head("GET /"), "Content-Length: 1\r\n\r\n", 2},
        {Head("GET /", "Connection: TE, Close\r\n"), "Connection: close\r\n", 1},
        {"GET / HTTP/1.0\r\n\r\n", "Connection: close\r\n", 1},
        {"GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n", "Connection: keep-alive\r\n", 2},
        {Head("GET /x"), "Connection: close\r\n", 1},
    }));
    EchoServer server;
    server.on([](auto&, auto& response, auto&) { response.setHeader("Connection", "close"); });
    CHECK_THAT(server.ask(request + request), Containing(reply));
    CHECK(server.statuses.size() == answered);
}

TEST_CASE("a server without keep-alive closes after its first reply", "[http]") {
    EchoServer server;
    server.keepAlive = false;
    CHECK(server.ask(Head("GET /a") + Head("GET /b")).ends_with("Connection: close\r\n\r\n/a"));
}

TEST_CASE("a request that is malformed, ambiguous or too large is refused, and is the last",
          "[http]") {
    const std::string chunked = Head("POST /", kChunkedField);
    const std::pair<std::string, int> rows[] = {
        {Head("POST /", "Transfer-Encoding: gzip\r\n"), 400},
        {Head("POST /", "Transfer-Encoding: chunked, gzip\r\n"), 400},
        {Head("POST /", "Transfer-Encoding: xchunked\r\n"), 400},
        {Head("POST /", "Transfer-Encoding:\r\n"), 400},
        {Head("POST /", "Transfer-Encoding: chunked, chunked\r\n"), 400},
        {Head("POST /", kChunkedField + kChunkedField), 400},
        {Head("POST /", "Transfer-Encoding: gzip, chunked\r\n"), 501},
        {Head("POST /", kChunkedField + "Content-Length: 0\r\n"), 400},
        {Head("POST /", "Content-Length: 0\r\n" + kChunkedField), 400},
        {Head("POST /", "Content-Length: 1\r\nContent-Length: 2\r\n"), 400},
        {Head("POST /", "Content-Length: 1, 1\r\n"), 400},
        {Head("POST /", "Content-Length: +1\r\n"), 400},
        {Head("POST /", "Content-Length: 99999999999999999999\r\n"), 400},
        {Head("POST /", "Content-Length : 1\r\n"), 400},
        {"POST / HTTP/1.0\r\n" + kChunkedField + "\r\n0\r\n\r\n", 400},
        {Head("GET /", "A: b\r\n c\r\n"), 400},
        {Head("GET /", "A:\r\n\tc\r\n"), 400},
        {Head("GET /", "A: b\nC: d\r\n"), 400},
        {Head("GET /", "A: b\rC: d\r\n"), 400},
        {Head("GET /", "Host: other\r\n"), 400},
        {"GET / HTTP/1.1\r\n\r\n", 400},
        {"GET / HTTP/1.1\r\nHost: a/b\r\n\r\n", 400},
        {Head("GET a"), 400},
        {Head("GET *"), 400},
        {Head("GET /a%2"), 400},
        {Head("GET /a%00"), 400},
        {Head("GET /a#b"), 400},
        {Head("GET http://u@h/"), 400},
        {"\x16\x03\x01", 400},
        {"GET / HTTP/2.0\r\n\r\n", 505},
        {Head("BREW /"), 501},
        {Head("CONNECT h:1"), 501},
        {Head("GET /", "Expect: more\r\n"), 417},
        {chunked + "x\r\n", 400},
        {chunked + "1\nx\r\n0\r\n\r\n", 400},
        {chunked + "1;a=\"\n\"\r\nx\r\n0\r\n\r\n", 400},
        {chunked + "1\r\nxx\r\n0\r\n\r\n", 400},
        {chunked + "10000000000000000\r\n", 400},
        {chunked + "1;" + std::string(5000, 'e') + "\r\n", 400},
        {chunked + "0\r\nA: b\r\n c\r\n\r\n", 400},
        {Head("GET /" + std::string(85, 'a')), 414},
        {Head("GET /", "A: " + std::string(269, 'a') + "\r\n"), 431},
        {chunked + "0\r\nA: " + std::string(300, 'a') + "\r\n\r\n", 431},
        {Head("POST /", "Content-Length: 21\r\nExpect: 100-continue\r\n"), 413},
        {chunked + "10\r\n0123456789abcdef\r\n5\r\n", 413},
    };
    for (const auto& [request, status] : rows) {
        INFO(request);
        EchoServer server;
        const std::string reply = server.ask(request + Head("GET /next"));
        CHECK(server.statuses == std::vector{status});
        CHECK(reply.starts_with("HTTP/1.1 " + std::to_string(status)));
        CHECK_THAT(reply, Containing("Connection: close\r\n"));
    }
}

TEST_CASE("a request exactly at the limits is served", "[http]") {
    EchoServer server;
    server.ask(Head("GET /" + std::string(84, 'a')) +
               Head("GET /", "A: " + std::string(268, 'a') + "\r\n") +
               Head("POST /", "Content-Length: 20\r\n") + std::string(20, 'b') +
               Head("POST /", kChunkedField) + "14\r\n" + std::string(20, 'b') + "\r\n0\r\n\r\n");
    CHECK(server.statuses == std::vector(4, 200));
}

TEST_CASE("trailers never become headers", "[http]") {
    EchoServer server;
    server.on([](auto& request, auto& response, auto&) {
        response.setBody(request.getBody() + request.getHeader("Role", "-"));
    });
    const std::string reply =
        server.ask(Head("POST /x", kChunkedField) +
                   "2;a=b\r\nhi\r\n0\r\nRole: admin\r\nConnection: close\r\n\r\n" + Head("GET /"));
    CHECK_THAT(reply, Containing("\r\n\r\nhi-HTTP/1.1 200"));
}

TEST_CASE("a path has one spelling by the time it is routed", "[http]") {
    const auto [target, path] = GENERATE(table<std::string, std::string>({
        {"/a/./b/../c", "/a/c"},
        {"//a//b/", "/a/b/"},
        {"/%61%2Fb+c?x=/../y", "/a/b+c"},
        {"/a/%2e%2E/../../b", "/b"},
        {"/a/b/..", "/a/"},
        {"/..", "/"},
        {"/%252e", "/%2e"},
        {"HTTP://other:1?q", "/"},
    }));
    CHECK(EchoServer().ask(Head("GET " + target)).ends_with("\r\n\r\n" + path));
}

TEST_CASE("100 Continue is sent only for a body that will be read", "[http]") {
    EchoServer server;
    const std::string fields = "Content-Length: 2\r\nExpect: 100-Continue\r\n";
    test::MemoryTransport waiting(Head("PUT /", fields));
    waiting.stallsAtEnd = true;
    CHECK(server.serve(waiting) == test::MemoryServer::Outcome::timed_out);
    CHECK(waiting.output.starts_with("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 408"));
    CHECK(waiting.sends == 2);

    server.on([](auto&, auto& response, auto&) { response.setStatus(HttpStatus::FORBIDDEN); }, 9);
    const std::string reply = server.ask(Head("PUT /x", fields));
    CHECK(reply.starts_with("HTTP/1.1 403"));
    CHECK_THAT(reply, Containing("Connection: close"));
}

TEST_CASE("a handler that fails gives a bare 500, and the connection goes on", "[http]") {
    EchoServer server;
    const int way = GENERATE(0, 1, 2, 3);
    server.on([way](auto&, auto& response, auto&) {
        response.setHeader("X-Secret", "secret");
        response.setBody("secret");
        if (way == 0) throw std::runtime_error("secret");
        if (way == 1) throw 42;
        if (way == 2) response.setRedirect("/secret\r\nSet-Cookie: a=b");
        response.setStatus(HttpStatus::CONTINUE);
    });
    CHECK_THAT(server.ask(Head("GET /x") + Head("GET /")), !Containing("ecret"));
    CHECK(server.statuses == std::vector{500, 200});
    CHECK(server.failures.size() == 1);
}

TEST_CASE("204 and 304 have no body, whatever the handler set", "[http]") {
    EchoServer server;
    const HttpStatus status = GENERATE(HttpStatus::NO_CONTENT, HttpStatus::NOT_MODIFIED);
    server.on([status](auto&, auto& response, auto&) {
        response.setStatus(status);
        response.setBody("body");
    });
    CHECK(server.ask(Head("GET /x")).ends_with("\r\nServer: test\r\n\r\n"));
}

TEST_CASE("a streamed reply is framed as the client can read it", "[http]") {
    EchoServer server;
    server.on([](auto& request, auto& response, auto& session) {
        if (request.hasParam("n")) response.setHeader("Content-Length", request.getParam("n"));
        if (!session.write("ab") || !session.write("") || !session.write("c")) return;
        if (request.hasParam("throw")) throw std::runtime_error("late");
    });
    const std::string next = Head("GET /next");
    CHECK_THAT(server.ask(Head("GET /x") + next),
               Containing("chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\nHTTP/1.1 200"));
    CHECK_THAT(server.ask(Head("GET /x?n=3") + next), Containing("Length: 3\r\n\r\nabcHTTP/1.1"));
    CHECK_THAT(server.ask(Head("HEAD /x") + next), Containing("chunked\r\n\r\nHTTP/1.1 200"));
    CHECK(server.ask("GET /x HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + next)
              .ends_with("Connection: close\r\n\r\nabc"));
    CHECK(server.failures.empty());

    // These end the connection without looking complete.
    CHECK(server.ask(Head("GET /x?throw") + next).ends_with("1\r\nc\r\n"));
    CHECK(server.ask(Head("GET /x?n=4") + next).ends_with("\r\n\r\nabc"));
    CHECK(server.ask(Head("GET /x?n=2") + next).ends_with("\r\n\r\nab"));
    CHECK(server.failures.size() == 3);
}

TEST_CASE("a streamed request has its servlet's limit", "[http]") {
    EchoServer server;
    server.on(
        [](auto&, auto& response, auto& session) {
            char piece[8];
            for (ssize_t count = 0; (count = session.readBody(piece, sizeof piece)) > 0;) {
                response.getBody().append(piece, count);
            }
        },
        32);
    const std::string body(32, 'b');
    const std::string start = Head("PUT /x", kChunkedField) + "20\r\n" + body + "\r\n";
    CHECK(server.ask(start + "0\r\n\r\n").ends_with(body));
    CHECK(server.ask(start + "1\r\nb\r\n0\r\n\r\n").starts_with("HTTP/1.1 413"));
    CHECK(server.ask(start).starts_with("HTTP/1.1 400"));
}

TEST_CASE("a body that the handler left unread is never taken for a request", "[http]") {
    EchoServer server;
    const bool streamsReply = GENERATE(false, true);
    server.on(
        [=](auto&, auto&, auto& session) {
            if (streamsReply) session.write("x");
        },
        100);
    const std::string inner = Head("GET /smuggled");
    server.ask(Head("PUT /x", "Content-Length: " + std::to_string(inner.size()) + "\r\n") + inner);
    CHECK(server.statuses.size() == 1);
}

TEST_CASE("an event's data cannot add fields to it", "[http]") {
    EchoServer server;
    server.on([](auto&, auto&, auto& session) {
        session.sendEvent("a\r\nb\rid: 9\n", "tick", "1");
        CHECK_THROWS_AS(session.sendEvent("", "a\nb"), std::invalid_argument);
    });
    const std::string reply = server.ask(Head("GET /x"));
    CHECK_THAT(reply, Containing("Content-Type: text/event-stream\r\n"));
    CHECK_THAT(reply, Containing("event: tick\nid: 1\ndata: a\ndata: b\ndata: id: 9\ndata: \n\n"));
}

TEST_CASE("what a handler keeps is never used for another request", "[http]") {
    EchoServer server;
    std::vector<HttpRequest::ptr> requests;
    std::weak_ptr<HttpSession> weak;
    HttpSession::ptr strong;
    std::vector<const HttpRequest*> seen;
    server.routes.addGlobServlet("*", [&](const auto& request, const auto&, const auto& session) {
        seen.push_back(request.get());
        CHECK(weak.expired());
        if (strong) CHECK_FALSE(strong->write("stray"));
        if (request->getPath() == "/keep") requests.push_back(request);
        if (request->getPath() == "/keep") strong = session;
        if (request->getPath() == "/weak") weak = session;
        return 0;
    });
    server.ask(Head("GET /keep") + Head("GET /weak") + Head("GET /a") + Head("GET /b"));
    CHECK(requests.at(0)->getPath() == "/keep");
    CHECK(seen.at(2) != seen.at(1));
    CHECK(seen.at(3) == seen.at(2));
}

TEST_CASE("a stopping server answers what has arrived, and closes with the last", "[http]") {
    EchoServer server;
    server.isDraining = true;
    const std::string reply = server.ask(Head("GET /a") + Head("GET /b"));
    CHECK_THAT(reply, Containing("Content-Length: 2\r\n\r\n/a"));
    CHECK(reply.ends_with("Connection: close\r\n\r\n/b"));
}

}  // namespace sylar::http
