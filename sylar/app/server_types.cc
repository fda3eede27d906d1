#include "sylar/app/server_types.h"

#include "sylar/base/singleton.h"
#include "sylar/config/named_factories.h"
#include "sylar/http/ws_server.h"

namespace sylar {
namespace {

class EchoServer : public TcpServer {
public:
    explicit EchoServer(const ServerWorkers& workers)
        : TcpServer(workers.process, workers.io, workers.accept) {
        m_type = "echo";
    }

private:
    void handleClient(Socket::ptr client) override {
        char buffer[16 * 1024];
        for (;;) {
            const ssize_t size = [&] {
                const IdleScope idle(client);
                return client->recv(buffer, sizeof buffer);
            }();
            if (size <= 0 || !client->sendAll({buffer, static_cast<size_t>(size)})) return;
        }
    }
};

TcpServer::ptr MakeEchoServer(const ServerConfig&, const ServerWorkers& workers) {
    return std::make_shared<EchoServer>(workers);
}

TcpServer::ptr MakeHttpServer(const ServerConfig& config, const ServerWorkers& workers) {
    return std::make_shared<http::HttpServer>(config.keepAlive, workers.process, workers.io,
                                              workers.accept);
}

TcpServer::ptr MakeWSServer(const ServerConfig&, const ServerWorkers& workers) {
    return std::make_shared<http::WSServer>(workers.process, workers.io, workers.accept);
}

struct ServerTypes : detail::NamedFactories<ServerFactory> {
    static ServerTypes& Get() { return *Singleton<ServerTypes>::GetInstance(); }

    ServerTypes() {
        add("echo", MakeEchoServer);
        add("http", MakeHttpServer);
        add("ws", MakeWSServer);
    }
};

}  // namespace

void RegisterServerType(const std::string& type, ServerFactory factory) {
    ServerTypes::Get().add(type, std::move(factory));
}

ServerFactory detail::FindServerType(const std::string& type) {
    return ServerTypes::Get().find(type);
}

std::vector<std::string> detail::ServerTypeNames() { return ServerTypes::Get().names(); }

}  // namespace sylar
