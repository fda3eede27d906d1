#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "sylar/base/result.h"
#include "sylar/net/socket.h"
#include "sylar/net/tcp_server_options.h"
#include "sylar/net/tls_context.h"

namespace sylar {

class IOManager;

/// Accepts connections and runs `handleClient` for each, on a fiber of its own that stays on one
/// worker. It must be owned by a `shared_ptr`.
///
/// Set it up from one thread: options, then `bind` or `adopt`, then `start`. After that any thread
/// may replace the certificates, read the counters, stop it and join it. Only `join` and
/// `loadCertificates` wait for anything, and `bind` for a moment over a dead Unix socket.
class TcpServer : public std::enable_shared_from_this<TcpServer> {
public:
    using ptr = std::shared_ptr<TcpServer>;

    /// Handlers run on `ioWorker` and acceptors on `acceptWorker`; `worker` is for subclasses to
    /// hand work to. A null `worker` is the calling thread's IOManager, and the other two default
    /// to the one before them.
    explicit TcpServer(IOManager* worker = nullptr, IOManager* ioWorker = nullptr,
                       IOManager* acceptWorker = nullptr);
    TcpServer(const TcpServer&) = delete;
    TcpServer& operator=(const TcpServer&) = delete;
    virtual ~TcpServer();

    const TcpServerOptions& getOptions() const noexcept { return m_options; }
    void setOptions(const TcpServerOptions& options) { m_options = options; }

    /// The idle timeout in milliseconds. Zero and `uint64_t(-1)` are no limit.
    uint64_t getRecvTimeout() const;
    void setRecvTimeout(uint64_t milliseconds);

    std::string getName() const { return m_name; }
    virtual void setName(const std::string& name) { m_name = name; }

    /// Listens on `address`, with TLS if `ssl`. Failures of the set-up calls are logged, and
    /// leave their cause in errno and `getError`.
    virtual bool bind(Address::ptr address, bool ssl = false);
    /// Listens on all of `addresses` or on none, and appends those that failed to `failures`.
    virtual bool bind(const std::vector<Address::ptr>& addresses,
                      std::vector<Address::ptr>& failures, bool ssl = false);

    /// Takes over a descriptor that is listening already, and that other processes may share.
    /// Stopping closes this descriptor and does nothing else to the socket, its queue or its
    /// path. On failure `fd` is still the caller's.
    bool adopt(int fd, bool ssl = false);

    /// Says that another process has inherited the listeners, so that from now on they are
    /// treated as adopted ones.
    void shareListeners();

    /// The listeners, one for each `bind` or `adopt`. After a bind to port 0 they tell the port.
    std::vector<Socket::ptr> getSocks() const;

    /// Sets the context of later handshakes; open connections keep theirs. Throws
    /// `std::invalid_argument` unless it is a server's.
    void setTlsContext(TlsContext::ptr context);
    TlsContext::ptr getTlsContext() const;
    /// Replaces the certificate, and keeps the context's other options. False changes nothing.
    bool loadCertificates(const std::string& certFile, const std::string& keyFile);

    /// Why the last set-up call failed.
    NetError getError() const;

    /// Starts accepting. The server keeps itself alive until it has stopped. Fails if nothing is
    /// bound, if TLS lacks a certificate, and after `stop`.
    virtual bool start();

    /// Starts a graceful stop, and returns without waiting for it. The listeners close, idle
    /// connections are closed, and handlers go on until `deadline`, when their sockets are shut
    /// down and their fibers cancelled. A later call can only bring the deadline forward.
    void stop(Deadline deadline);
    /// The same, with the option `stopTimeout`.
    virtual void stop();

    /// Parks until the server has been stopped and every handler has returned.
    Result<> join(Deadline deadline = Deadline::Never());

    /// True before `start` and after `stop`.
    bool isStop() const noexcept { return m_phase.load() != Phase::running; }
    /// True after `stop`. A handler should then finish its reply and return.
    bool isDraining() const noexcept { return m_phase.load() == Phase::draining; }

    TcpServerStats getStats() const;
    virtual std::string toString(const std::string& prefix = "");

protected:
    /// Serves one connection, after its PROXY header and TLS handshake. An exception is logged and
    /// closes that connection. On return the server lets go of the socket, which closes unless the
    /// handler has kept it.
    virtual void handleClient(Socket::ptr client);

    /// Called once, by the first `stop`, for handlers that would not end by themselves.
    virtual void onDrain() {}

    /// For a handler to call just before it returns: keeps the connection, idle and with no fiber,
    /// and calls `handleClient` again on the same worker when there is input or the peer has left.
    /// The connection is closed instead at `timeout`, by default the socket's receive timeout, or
    /// when the server stops.
    void resumeWhenReadable(const Socket::ptr& client, Timeout timeout = {}) noexcept;

    /// Marks a handler's connection as idle while the handler waits for the next request. A
    /// stopping server then ends its input, so that the read returns 0.
    class IdleScope {
    public:
        explicit IdleScope(const Socket::ptr& client) noexcept;
        IdleScope(const IdleScope&) = delete;
        IdleScope& operator=(const IdleScope&) = delete;
        ~IdleScope();

    private:
        detail::Connection& m_connection;
    };

    /// Adds to the `timeouts` counter, for a limit that the handler applies by itself.
    static void CountTimeout(const Socket::ptr& client) noexcept;

    IOManager* m_worker;
    IOManager* m_ioWorker;
    IOManager* m_acceptWorker;
    /// The kind of server, for `toString`.
    std::string m_type = "tcp";

private:
    friend class detail::Connection;
    class Engine;
    enum class Phase : uint8_t { setting_up, running, draining };

    TcpServerOptions m_options;
    std::string m_name = "sylar";
    std::atomic<Phase> m_phase{Phase::setting_up};
    std::unique_ptr<Engine> m_engine;
};

}  // namespace sylar
