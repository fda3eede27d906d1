// An HTTP server with a few kinds of route. Given a folder, it also serves that under /files.
//
//   http_hello 8080 [FOLDER]
//   curl http://127.0.0.1:8080/greet/Ada
//   curl -N http://127.0.0.1:8080/clock
//   curl -T big.iso http://127.0.0.1:8080/count
#include <unistd.h>

#include <iostream>

#include "sylar/http/file_servlet.h"
#include "sylar/http/http_server.h"
#include "sylar/iomanager.h"
#include "sylar/util.h"

using namespace sylar::http;

int32_t CountBytes(HttpRequest::ptr, HttpResponse::ptr response, HttpSession::ptr session) {
    std::string piece(64 * 1024, '\0');
    uint64_t total = 0;
    for (ssize_t size; (size = session->readBody(piece.data(), piece.size())) > 0;) total += size;
    response->setBody(std::to_string(total) + " bytes\n");
    return 0;
}

void AddRoutes(ServletDispatch& routes) {
    routes.addServlet("/", [](auto, auto response, auto) {
        response->setBody("hello");
        return 0;
    });
    routes.addServlet(HttpMethod::GET, "/greet/{name}", [](auto request, auto response, auto) {
        response->setBody("Hello, " + request->getParam("name") + "!\n");
        return 0;
    });
    routes.addServlet(HttpMethod::GET, "/clock", [](auto, auto, auto session) {
        while (session->sendEvent(sylar::Time2Str())) sleep(1);
        return 0;
    });
    constexpr uint64_t kLargestUpload = uint64_t{8} << 30;
    routes.addServlet("/count", std::make_shared<StreamingServlet>(kLargestUpload, CountBytes));
}

int main(int argc, char** argv) try {
    const std::string port = argc > 1 ? argv[1] : "8080";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: http_hello [PORT [FOLDER]]\n";
        return 2;
    }

    sylar::IOManager workers;
    const auto server = std::make_shared<HttpServer>(true, &workers);
    AddRoutes(*server->getServletDispatch());
    if (argc > 2) FileServlet::Mount(*server->getServletDispatch(), "/files", argv[2]);
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Serving http://" << *server->getSocks()[0]->getLocalAddress() << std::endl;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
