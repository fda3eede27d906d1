// The parts of HTTP that the samples do not show, for http_test.py.
//
//   http_peer serve PORT [CERT KEY]   Serves /echo, /form, /zeros?size=N and /ws, an echo.
//   http_peer upload URL SIZE         Sends that many bytes in chunks, and prints the reply.
//   http_peer talk URL                Checks a WebSocket that echoes, and prints its close code.
#include <iostream>

#include "sylar/http/http_server.h"
#include "sylar/http/ws_connection.h"
#include "sylar/http/ws_servlet.h"
#include "sylar/iomanager.h"

namespace {

using namespace sylar;
using namespace sylar::http;
using namespace std::chrono_literals;

void Check(bool condition, const std::string& failure) {
    if (!condition) throw std::runtime_error(failure);
}

template <class Sink>
void WriteZeros(Sink& sink, uint64_t size) {
    const std::string zeros(64 * 1024, '\0');
    while (size > 0 && sink.write(std::string_view(zeros).substr(0, size))) {
        size -= std::min<uint64_t>(size, zeros.size());
    }
}

void Serve(const std::string& port, const char* certFile, const char* keyFile) {
    IOManager workers(2);
    const auto server = std::make_shared<HttpServer>(true, &workers);
    ServletDispatch& routes = *server->getServletDispatch();
    routes.addServlet("/echo", [](auto request, auto response, auto) {
        response->setBody(request->getBody());
        return 0;
    });
    routes.addServlet("/form", [](auto request, auto response, auto) {
        response->setCookie("seen", request->getCookie("seen") + "; once more", CookieOptions());
        response->setBody(request->getParam("a") + '|' + request->getCookie("seen"));
        return 0;
    });
    routes.addServlet("/zeros", [](HttpRequest::ptr request, auto, auto session) {
        WriteZeros(*session, request->getParamAs<uint64_t>("size"));
        return 0;
    });
    const auto echo = [](auto, auto message, auto session) {
        if (message->getData() == "leave") session->close(WSCloseCode::going_away, "as asked");
        return session->sendMessage(message) < 0;
    };
    routes.addServlet("/ws", std::make_shared<FunctionWSServlet>(echo));
    Check(!certFile || server->loadCertificates(certFile, keyFile), "no certificate");
    Check(server->bind(Address::LookupAny("127.0.0.1:" + port), certFile != nullptr) &&
              server->start(),
          "no server");
}

void Upload(const std::string& url, uint64_t size) {
    const auto [result, connection] = HttpConnection::Create(url, 5min);
    Check(connection != nullptr, result->error);
    HttpRequest request;
    request.setMethod(HttpMethod::PUT);
    request.setPath(Uri::Create(url)->getPath());
    connection->beginRequest(request);
    WriteZeros(*connection, size);
    connection->endRequest();
    const HttpResponse::ptr response = connection->recvResponse();
    if (!response) throw std::runtime_error(connection->getFailure()->error);
    std::cout << ToCode(response->getStatus()) << ' ' << response->getBody();
}

void Talk(const std::string& url) {
    const auto [result, socket] = WSConnection::Create(url, 1min);
    Check(socket != nullptr, result->error);
    const auto expect = [&peer = *socket](int opcode, const std::string& data) {
        const WSFrameMessage::ptr echo = peer.recvMessage(1min);
        Check(echo && echo->getOpcode() == opcode && echo->getData() == data, "a wrong echo");
    };
    for (const size_t size : {0, 125, 126, 65535, 65536, 1 << 20}) {
        socket->sendMessage(std::string(size, '\xff'), WSFrameHead::BIN_FRAME);
        expect(WSFrameHead::BIN_FRAME, std::string(size, '\xff'));
    }
    socket->sendMessage("caf\xc3", WSFrameHead::TEXT_FRAME, false);
    socket->ping();
    socket->sendMessage("\xa9");
    expect(WSFrameHead::TEXT_FRAME, "caf\xc3\xa9");
    socket->close(static_cast<WSCloseCode>(4000), "done");
    std::cout << static_cast<int>(socket->getCloseCode());
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string mode = argc > 2 ? argv[1] : "";
    if (mode == "serve") {
        Serve(argv[2], argc > 4 ? argv[3] : nullptr, argv[argc - 1]);
    } else if (mode == "upload") {
        Upload(argv[2], std::stoull(argv[argc - 1]));
    } else {
        Check(mode == "talk", "usage: see the top of http_peer.cc");
        Talk(argv[2]);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
