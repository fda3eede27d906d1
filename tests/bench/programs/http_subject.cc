// What http_bench.py measures, beside the sample http_hello.
//
//   http_subject serve PORT [CERT KEY]      Serves 1 MiB bodies, 1,000 routes and a WebSocket echo.
//   http_subject get PORT CONNECTIONS SECONDS     A pool's requests; prints how many it made.
//   http_subject post PORT CONNECTIONS SECONDS    The same for 1 MiB bodies that come back.
//   http_subject KIND PORT CONNECTIONS SECONDS    The same for WebSocket messages: `echo` is 64
//                                                 bytes; `binary`, `ascii` and `greek` are 1 MiB.
#include <iostream>

#include "sylar/http/http_server.h"
#include "sylar/http/ws_connection.h"
#include "sylar/http/ws_servlet.h"
#include "sylar/iomanager.h"

namespace {

using namespace sylar;
using namespace sylar::http;
using namespace std::chrono_literals;

int Serve(const std::string& port, const char* certFile, const char* keyFile) {
    IOManager workers;
    const auto server = std::make_shared<HttpServer>(true, &workers);
    ServletDispatch& routes = *server->getServletDispatch();
    const auto hello = [](auto, auto response, auto) {
        response->setBody("hello");
        return 0;
    };
    routes.addServlet("/", hello);
    for (int i = 0; i < 1000; ++i) routes.addServlet("/api/r" + std::to_string(i) + "/{id}", hello);
    routes.addServlet("/large", [large = std::string(1 << 20, 'x')](auto, auto response, auto) {
        response->setBody(large);
        return 0;
    });
    routes.addServlet("/mirror", [](auto request, auto response, auto) {
        response->setBody(std::move(request->getBody()));
        return 0;
    });
    routes.addServlet("/echo",
                      std::make_shared<FunctionWSServlet>([](auto, auto message, auto session) {
                          return session->sendMessage(message) < 0;
                      }));
    if (certFile && !server->loadCertificates(certFile, keyFile)) return 1;
    return !(server->bind(Address::LookupAny("127.0.0.1:" + port), certFile) && server->start());
}

/// Runs `client(more)` on each of `connections` fibers. `more` counts a request if time is left.
template <class Client>
int Load(int connections, double seconds, const Client& client) {
    uint64_t requests = 0;
    bool running = true;
    {
        IOManager workers;
        workers.addTimer(static_cast<uint64_t>(seconds * 1000), [&] { running = false; });
        for (int i = 0; i < connections; ++i) {
            workers.schedule([&] { client([&] { return ++requests, running; }); });
        }
    }
    std::cout << requests << '\n';
    return 0;
}

void Require(bool condition, const std::string& failure) {
    if (condition) return;
    std::cerr << failure << '\n';
    std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) {
    const std::string mode = argc > 2 ? argv[1] : "";
    if (mode == "serve") return Serve(argv[2], argc > 4 ? argv[3] : nullptr, argv[argc - 1]);
    Require(argc == 5, "usage: see the top of http_subject.cc");
    const std::string url = std::string("http://127.0.0.1:") + argv[2];
    const int connections = std::stoi(argv[3]);
    const std::string_view unit = mode == "greek" ? "λόγος " : "word ";
    std::string data;
    while (data.size() + unit.size() <= (mode == "echo" ? 64 : 1 << 20)) data += unit;
    data.resize(mode == "echo" ? 64 : 1 << 20, '.');
    if (mode == "get" || mode == "post") {
        HttpConnectionPool pool(url, "", connections);
        const bool posts = mode == "post";
        return Load(connections, std::stod(argv[4]), [&](const auto& more) {
            do {
                const HttpResult::ptr result =
                    posts ? pool.doPost("/mirror", 10s, {}, data) : pool.doGet("/", 10s);
                Require(
                    result->ok() && result->response->getBody().size() == (posts ? data.size() : 5),
                    result->error);
            } while (more());
        });
    }
    return Load(connections, std::stod(argv[4]), [&](const auto& more) {
        const auto [result, socket] = WSConnection::Create(url + "/echo", 10s);
        Require(socket != nullptr, result->error);
        const int opcode = mode == "binary" ? WSFrameHead::BIN_FRAME : WSFrameHead::TEXT_FRAME;
        do {
            Require(socket->sendMessage(data, opcode) > 0 && socket->recvMessage(),
                    "the echo failed");
        } while (more());
    });
}
