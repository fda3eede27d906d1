// Sends standard input to a TLS server and prints the answer. It trusts the system's authorities,
// or those in CA_FILE. The certificate must be for HOST, or for NAME if that is given.
//
//   printf 'GET / HTTP/1.0\r\n\r\n' | tls_client localhost:8443 [CA_FILE [NAME]]
#include <iostream>
#include <sstream>

#include "sylar/socket.h"

using namespace std::chrono_literals;

int main(int argc, char** argv) try {
    if (argc < 2 || argc > 4) {
        std::cerr << "usage: tls_client HOST:PORT [CA_FILE [NAME]]\n";
        return 2;
    }
    std::ostringstream request;
    request << std::cin.rdbuf();

    const auto tls = sylar::TlsContext::Client({.caFile = argc > 2 ? argv[2] : ""});
    const std::string name = argc > 3 ? argv[3] : "";
    sylar::NetError error;
    const auto socket =
        sylar::Dial(argv[1], {.timeout = 5s, .tls = tls, .serverName = name}, &error);
    if (!socket) throw std::runtime_error(error.message);

    char buffer[4096];
    ssize_t size = socket->sendAll(request.str(), 5s) ? 0 : -1;
    while (size >= 0 && (size = socket->recv(buffer, sizeof buffer, 5s)) > 0) {
        std::cout.write(buffer, size);
    }
    if (size < 0) throw std::system_error(errno, std::generic_category(), argv[1]);
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
