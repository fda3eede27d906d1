// Sockets and servers on loopback, for the tests of this layer. Failures throw.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>

#include "sylar/iomanager.h"
#include "sylar/socket.h"
#include "sylar/tcp_server.h"
#include "tests/support/wait_until.h"

namespace sylar::test {

using namespace std::chrono_literals;

/// How long a test waits for something that should happen at once.
constexpr auto kNetPatience = 20s;

inline void Expect(bool succeeded, const char* what) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

/// errno after a call that returned -1, false or null; 0 after one that succeeded.
inline int ErrnoAfter(ssize_t result) { return result < 0 ? errno : 0; }
inline int ErrnoAfter(int result) { return result < 0 ? errno : 0; }
inline int ErrnoAfter(bool succeeded) { return succeeded ? 0 : errno; }
inline int ErrnoAfter(const Socket::ptr& socket) { return socket ? 0 : errno; }

inline std::string RandomBytes(size_t size, unsigned seed = 1) {
    std::string bytes(size, '\0');
    char* out = bytes.data();
    for (size_t i = 0; i < size; ++i) out[i] = static_cast<char>((seed = seed * 69069 + 1) >> 24);
    return bytes;
}

template <class F>
auto OnFiber(IOManager& manager, F body, int thread = -1) {
    std::packaged_task<decltype(body())()> task(std::move(body));
    auto result = task.get_future();
    manager.schedule(std::move(task), thread);
    return result;
}

/// Returns once everything that was scheduled on `thread`, or on a manager's only worker, has
/// parked or ended.
inline void Settle(IOManager& manager, int thread = -1) {
    OnFiber(
        manager, [] {}, thread)
        .get();
}

inline Address::ptr Loopback(uint16_t port = 0) {
    return std::make_shared<IPv4Address>(INADDR_LOOPBACK, port);
}

inline std::string PortOf(const Address::ptr& address) {
    return std::to_string(dynamic_cast<const IPAddress&>(*address).getPort());
}

inline Socket::ptr Listening(const Address::ptr& address = Loopback(), int backlog = SOMAXCONN) {
    Socket::ptr socket = Socket::CreateTCP(address);
    Expect(socket->bind(address) && socket->listen(backlog), "listen");
    socket->setRecvTimeout(kNetPatience);
    return socket;
}

inline Socket::ptr ConnectedTo(const Address::ptr& address, TlsContext::ptr tls = nullptr) {
    NetError error;
    Socket::ptr socket = Dial({address}, {.timeout = kNetPatience, .tls = std::move(tls)}, &error);
    if (!socket) throw std::runtime_error(error.message);
    socket->setRecvTimeout(kNetPatience);
    socket->setSendTimeout(kNetPatience);
    return socket;
}

struct ConnectedPair {
    explicit ConnectedPair(const Address::ptr& address = Loopback()) {
        const Socket::ptr listener = Listening(address);
        client = ConnectedTo(listener->getLocalAddress());
        server = listener->accept();
        Expect(server != nullptr, "accept");
        server->setRecvTimeout(kNetPatience);
    }

    Socket::ptr client;
    Socket::ptr server;
};

/// Reads `size` bytes, or fewer if the stream ends or is reset. A timeout throws.
inline std::string Receive(Socket& socket, size_t size = SIZE_MAX) {
    std::string received;
    std::string buffer(std::min<size_t>(size, 65536), '\0');
    while (received.size() < size) {
        const ssize_t count =
            socket.recv(buffer.data(), std::min(buffer.size(), size - received.size()));
        Expect(count >= 0 || errno != ETIMEDOUT, "receive");
        if (count <= 0) break;
        received.append(buffer, 0, count);
    }
    return received;
}

inline bool Echoes(Socket& socket, const std::string& text = "ping") {
    return socket.sendAll(text) && Receive(socket, text.size()) == text;
}

inline void Reset(Socket& socket) {
    socket.setOption(SOL_SOCKET, SO_LINGER, linger{1, 0});
    socket.Socket::close();
}

/// A TcpServer whose handler is a function.
class ScriptedServer : public TcpServer {
public:
    using Handler = std::function<void(ScriptedServer&, const Socket::ptr&)>;
    using TcpServer::IdleScope;
    using TcpServer::resumeWhenReadable;

    ScriptedServer(IOManager& manager, Handler handler)
        : TcpServer(&manager), m_handler(std::move(handler)) {}

    /// Handlers: one keeps its fiber, and the other gives it back after each read.
    static void Echo(ScriptedServer&, const Socket::ptr& client) {
        while (EchoOnce(client)) {
        }
    }
    static void EchoAndSuspend(ScriptedServer& server, const Socket::ptr& client) {
        if (EchoOnce(client)) server.resumeWhenReadable(client);
    }
    static bool EchoOnce(const Socket::ptr& client) {
        char buffer[2048];
        const ssize_t count = client->recv(buffer, sizeof buffer);
        return count > 0 && client->sendAll({buffer, static_cast<size_t>(count)});
    }

    std::atomic<int> drains{0};

private:
    void handleClient(Socket::ptr client) override { m_handler(*this, client); }
    void onDrain() override { ++drains; }

    Handler m_handler;
};

/// A server on its own workers, which is stopped at the end of the scope.
struct ServerRig {
    explicit ServerRig(ScriptedServer::Handler handler = ScriptedServer::Echo,
                       const TcpServerOptions& options = {}, size_t workers = 1)
        : manager(workers, false), server(std::make_shared<ScriptedServer>(manager, handler)) {
        server->setOptions(options);
    }
    ~ServerRig() { server->stop(Deadline::Immediate()); }

    ServerRig& start(TlsContext::ptr tls = nullptr, const Address::ptr& where = Loopback()) {
        if (tls) server->setTlsContext(tls);
        Expect(server->bind(where, tls != nullptr) && server->start(), "start the server");
        address = server->getSocks().front()->getLocalAddress();
        return *this;
    }

    Socket::ptr connect(TlsContext::ptr tls = nullptr) const { return ConnectedTo(address, tls); }
    TcpServerStats stats() const { return server->getStats(); }
    void waitUntil(uint64_t TcpServerStats::*counter, uint64_t value) const {
        WaitUntil([&] { return stats().*counter == value; });
    }

    IOManager manager;
    std::shared_ptr<ScriptedServer> server;
    Address::ptr address;
};

}  // namespace sylar::test
