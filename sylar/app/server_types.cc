#include "sylar/app/server_types.h"

#include <map>

#include "sylar/base/singleton.h"
#include "sylar/base/spinlock.h"
#include "sylar/base/text.h"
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

struct ServerTypes {
    static ServerTypes& Get() { return *Singleton<ServerTypes>::GetInstance(); }

    Spinlock lock;
    std::map<std::string, ServerFactory> factories = {  // Guarded by lock.
        {"echo", MakeEchoServer},
        {"http", MakeHttpServer},
        {"ws", MakeWSServer}};
};

}  // namespace

void RegisterServerType(const std::string& type, ServerFactory factory) {
    ServerTypes& types = ServerTypes::Get();
    const Spinlock::Lock lock(types.lock);
    types.factories[ToLower(type)].swap(factory);
}

ServerFactory detail::FindServerType(const std::string& type) {
    ServerTypes& types = ServerTypes::Get();
    const Spinlock::Lock lock(types.lock);
    const auto found = types.factories.find(ToLower(type));
    return found == types.factories.end() ? nullptr : found->second;
}

std::vector<std::string> detail::ServerTypeNames() {
    ServerTypes& types = ServerTypes::Get();
    const Spinlock::Lock lock(types.lock);
    std::vector<std::string> names;
    names.reserve(types.factories.size());
    for (const auto& [name, factory] : types.factories) names.push_back(name);
    return names;
}

}  // namespace sylar
