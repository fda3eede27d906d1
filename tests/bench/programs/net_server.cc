// The servers of net_bench.py, as a user would write them. floor_net is the same without fibers.
//
//   net_server PORT stream|suspend|once [CERTIFICATE]
//
// Each echoes datagrams, and what comes over TCP: for as long as the client stays (stream), the
// same with no fiber between requests (suspend), or one request before it closes (once).
#include <err.h>

#include "sylar/iomanager.h"
#include "sylar/tcp_server.h"

namespace {

constexpr size_t kBufferSize = 64 * 1024;

class Server : public sylar::TcpServer {
public:
    explicit Server(std::string_view mode)
        : m_streams(mode == "stream"), m_suspends(mode == "suspend") {}

private:
    void handleClient(sylar::Socket::ptr client) override {
        char buffer[kBufferSize];
        do {
            const ssize_t size = client->recv(buffer, sizeof buffer);
            if (size <= 0 || !client->sendAll({buffer, static_cast<size_t>(size)})) return;
        } while (m_streams);
        if (m_suspends) resumeWhenReadable(client);
    }

    const bool m_streams;
    const bool m_suspends;
};

void EchoDatagrams(sylar::Socket& socket) {
    char buffer[kBufferSize];
    const sylar::Address::ptr sender = std::make_shared<sylar::IPv4Address>();
    for (ssize_t size = 0; (size = socket.recvFrom(buffer, sizeof buffer, sender)) >= 0;) {
        socket.sendTo(buffer, size, sender);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3) errx(EXIT_FAILURE, "usage: net_server PORT stream|suspend|once [CERTIFICATE]");
    sylar::IOManager workers(1, false);
    workers.schedule([&] {
        const auto address = sylar::IPAddress::Create("127.0.0.1", std::atoi(argv[1]));
        const auto datagrams = sylar::Socket::CreateUDP(address);
        const auto server = std::make_shared<Server>(argv[2]);
        const bool tls = argc > 3;
        if (!datagrams->bind(address) || (tls && !server->loadCertificates(argv[3], "")) ||
            !server->bind(address, tls) || !server->start()) {
            err(EXIT_FAILURE, "serving on port %s", argv[1]);
        }
        EchoDatagrams(*datagrams);
    });
}
