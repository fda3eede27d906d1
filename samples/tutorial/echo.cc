#include "sylar/tcp_server.h"

class Echo : public sylar::TcpServer {
    void handleClient(sylar::Socket::ptr client) override {
        char buffer[4096];
        for (ssize_t size; (size = client->recv(buffer, sizeof buffer)) > 0;) {
            if (!client->sendAll({buffer, static_cast<size_t>(size)})) break;
        }
    }
};

int main() {
    sylar::IOManager workers(2);
    const auto server = std::make_shared<Echo>();
    if (!server->bind(sylar::Address::LookupAny("127.0.0.1:8021")) || !server->start()) return 1;
}
