// An echo server in plain blocking calls. usage: echo_server [PORT]
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "sylar/config.h"
#include "sylar/iomanager.h"

void Echo(int client) {
    char buffer[4096];
    for (ssize_t size; (size = read(client, buffer, sizeof buffer)) > 0;) {
        if (write(client, buffer, size) != size) break;
    }
    close(client);
}

void Serve(int listener) {
    for (;;) {
        const int client = accept(listener, nullptr, nullptr);
        if (client >= 0) {
            sylar::IOManager::GetThis()->schedule([client] { Echo(client); });
        } else {
            usleep(10'000);  // Out of descriptors, most likely.
        }
    }
}

int Listen(uint16_t port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const bool bound = bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
    return bound && listen(listener, SOMAXCONN) == 0 ? listener : -1;
}

int main(int argc, char** argv) {
    const auto port = sylar::Config::Lookup<uint16_t>("echo.port", 8020, "Port", {.min = 1});
    if (argc > 1 && !port->fromString(argv[1])) return 2;
    const int listener = Listen(port->getValue());
    if (listener < 0) {
        std::perror("cannot listen");
        return 1;
    }
    std::signal(SIGPIPE, SIG_IGN);  // As on threads, a write to a closed peer raises it.
    std::printf("Echoing. Try: nc 127.0.0.1 %d\n", port->getValue());
    std::fflush(stdout);

    sylar::IOManager manager;
    manager.schedule([listener] { Serve(listener); });
}
