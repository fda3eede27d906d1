// The echo server of pollers_bench.py, with the two io_uring features that a program asks for.
//
//   ring_server PORT plain|ahead|zero_copy
#include <err.h>

#include "sylar/config.h"
#include "sylar/iomanager.h"
#include "sylar/socket.h"
#include "sylar/tcp_server.h"

namespace {

class EchoServer : public sylar::TcpServer {
public:
    explicit EchoServer(bool readsAhead) : m_readsAhead(readsAhead) {}

private:
    void handleClient(sylar::Socket::ptr client) override {
        if (!m_readsAhead) return Echo(*client, *client);
        sylar::ReadAhead reader(client);
        Echo(reader, *client);
    }

    static void Echo(auto& reader, sylar::Socket& client) {
        char buffer[64 << 10];
        for (ssize_t size = 0; (size = reader.recv(buffer, sizeof buffer)) > 0;) {
            if (client.send(buffer, size) != size) return;
        }
    }

    const bool m_readsAhead;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) errx(EXIT_FAILURE, "usage: ring_server PORT plain|ahead|zero_copy");
    const std::string_view mode = argv[2];
    if (mode == "zero_copy") sylar::Config::LoadFromString("iomanager: {zero_copy_bytes: 16384}");
    sylar::IOManager workers(1, false);
    workers.schedule([&] {
        const auto server = std::make_shared<EchoServer>(mode == "ahead");
        if (!server->bind(sylar::IPAddress::Create("127.0.0.1", std::atoi(argv[1]))) ||
            !server->start()) {
            err(EXIT_FAILURE, "serving on port %s", argv[1]);
        }
    });
}
