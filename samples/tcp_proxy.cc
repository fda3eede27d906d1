// Relays connections to another server. Each direction ends by itself, so a client can finish its
// request with a half-close and still get the whole reply.
//
//   tcp_proxy 127.0.0.1:8020 8023
#include <iostream>
#include <vector>

#include "sylar/log.h"
#include "sylar/socket.h"
#include "sylar/sync.h"
#include "sylar/tcp_server.h"

using namespace std::chrono_literals;

void Relay(sylar::Socket& from, sylar::Socket& to) {
    std::vector<char> buffer(16 * 1024);
    while (const ssize_t size = from.recv(buffer.data(), buffer.size())) {
        if (size < 0 || !to.sendAll({buffer.data(), static_cast<size_t>(size)})) {
            throw std::system_error(errno, std::generic_category());
        }
    }
    to.shutdownWrite();
}

class Proxy : public sylar::TcpServer {
public:
    Proxy(sylar::IOManager* workers, std::string target)
        : TcpServer(workers), m_target(std::move(target)) {}

private:
    void handleClient(sylar::Socket::ptr client) override {
        sylar::NetError error;
        const sylar::Socket::ptr backend = sylar::Dial(m_target, {.timeout = 5s}, &error);
        if (!backend) {
            SYLAR_LOG_WARN(SYLAR_LOG_ROOT()) << error;
            return;
        }
        for (const auto& end : {client, backend}) end->setOption(SOL_SOCKET, SO_KEEPALIVE, 1);
        try {
            sylar::TaskGroup directions;  // If one throws, the other is cancelled.
            directions.spawn([&] { Relay(*client, *backend); }, {.thread = sylar::GetThreadId()});
            directions.spawn([&] { Relay(*backend, *client); }, {.thread = sylar::GetThreadId()});
        } catch (const std::system_error&) {
            // Close with a reset, so that neither peer takes half a stream for a whole one.
            for (const auto& end : {client, backend}) {
                end->setOption(SOL_SOCKET, SO_LINGER, linger{1, 0});
            }
        }
    }

    const std::string m_target;
};

int main(int argc, char** argv) {
    const auto address =
        argc == 3 ? sylar::Address::LookupAny(std::string("127.0.0.1:") + argv[2]) : nullptr;
    if (!address) {
        std::cerr << "usage: tcp_proxy HOST:PORT PORT\n";
        return 2;
    }
    sylar::IOManager workers(2);
    const auto server = std::make_shared<Proxy>(&workers, argv[1]);
    // One direction may be silent for long; keep-alive probes find the peers that have gone.
    server->setOptions({.idleTimeout = 0s});
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Relaying from " << *server->getSocks()[0]->getLocalAddress() << std::endl;
}
