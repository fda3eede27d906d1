#include <unistd.h>

#include "sylar/http/http_server.h"
#include "sylar/iomanager.h"

int main() {
    sylar::IOManager workers(1);
    const auto server = std::make_shared<sylar::http::HttpServer>();
    server->getServletDispatch()->addServlet(
        "/hello/{name}", [](auto request, auto response, auto) {
            sleep(1);
            response->setBody("Hello, " + request->getParam("name") + "\n");
            return 0;
        });
    if (!server->bind(sylar::Address::LookupAny("127.0.0.1:8020")) || !server->start()) return 1;
}
