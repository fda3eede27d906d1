// A TCP echo server that stops gracefully on Ctrl-C.
//
//   tcp_echo 8020
//   nc 127.0.0.1 8020
#include <csignal>
#include <iostream>

#include "sylar/tcp_server.h"

class EchoServer : public sylar::TcpServer {
public:
    using TcpServer::TcpServer;

private:
    void handleClient(sylar::Socket::ptr client) override {
        char buffer[2048];
        while (!isDraining()) {
            const ssize_t size = client->recv(buffer, sizeof buffer);
            if (size <= 0 || !client->sendAll({buffer, static_cast<size_t>(size)})) break;
        }
    }
};

int main(int argc, char** argv) {
    const std::string port = argc > 1 ? argv[1] : "8020";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: tcp_echo [PORT]\n";
        return 2;
    }
    // Blocked before the worker starts, so that only sigwait sees them.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    sylar::IOManager workers(1, false);
    const auto server = std::make_shared<EchoServer>(&workers);
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Echoing on " << *server->getSocks()[0]->getLocalAddress() << std::endl;

    int received = 0;
    sigwait(&signals, &received);
    server->stop(std::chrono::seconds(1));
    server->join();
    std::cout << "Served " << server->getStats().accepts << " clients\n";
}
