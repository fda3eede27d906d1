// Internal. A TcpServer's record of one connection, and the set of them on one worker.
//
//                    resumeWhenReadable              IdleScope
//      suspended  <----------------------  busy  ---------------->  waiting
//     (no fiber)  ---------------------->        <----------------  (in its read)
//                      input or its end
//
// Only a connection's own fiber changes its state or deletes it. The server's sweep, on any thread,
// never takes a connection away: it marks it and shuts its socket down, which wakes the owner.
// Unlike a cancellation, that loses no request that has arrived in the meantime.
#pragma once

#include <set>
#include <vector>

#include "sylar/base/parker.h"
#include "sylar/base/spinlock.h"
#include "sylar/net/input_watch.h"
#include "sylar/net/socket_use.h"
#include "sylar/net/tcp_server.h"

namespace sylar::detail {

class ConnectionSet;

class Connection final : public ListNode<>, private InputWatch {
public:
    /// Takes over a place that the server has counted, and gives it back when it ends.
    Connection(TcpServer::ptr server, ConnectionSet& set, Socket::ptr socket) noexcept;
    ~Connection();

    /// The connection whose handler has `socket`. Aborts if there is none.
    static Connection& Of(const Socket& socket) noexcept;

    /// Hands the connection to its worker.
    static void Schedule(std::unique_ptr<Connection> connection);

    /// For the handler's fiber.
    void requestResume(Timeout timeout) noexcept;
    void setWaiting(bool waiting) noexcept;

private:
    friend class ConnectionSet;
    enum class State : uint8_t { busy, waiting, suspended };

    static void Run(std::unique_ptr<Connection> connection);
    static void Suspend(std::unique_ptr<Connection> connection);
    [[gnu::noinline]] static void SuspendAtHome(std::unique_ptr<Connection> connection);
    void onInput() override;
    [[gnu::noinline]] void fileUnder(Deadline expiry);
    bool enter() noexcept;
    bool greet();
    void serve() noexcept;
    void setState(State state) noexcept;

    const TcpServer::ptr m_server;
    ConnectionSet& m_set;
    Socket::ptr m_socket;
    Timeout m_resumeTimeout;
    bool m_resumeRequested = false;
    bool m_greeted = false;
    bool m_secure = false;

    // Guarded by the set's lock.
    State m_state = State::busy;
    bool m_dismissed = false;  // Its input has been ended.
    bool m_aborted = false;    // Both directions have, and its handler is cancelled.
    sylar::Parker* m_handler = nullptr;
    Clock::time_point m_idleSince;
    Deadline m_expiry = Deadline::Never();
    Deadline m_filedUnder = Deadline::Never();  // Its key in m_expiries, if it is there.
};

class ConnectionSet {
public:
    explicit ConnectionSet(int thread) : m_thread(thread) {}

    size_t size() const noexcept { return m_size.load(std::memory_order_relaxed); }
    void addTo(TcpServerStats& stats) const;

    /// Dismisses suspended connections whose time is up, and returns when the next may be.
    Deadline dismissExpired(Clock::time_point now);
    /// Dismisses the connections that have been idle since `time` or longer.
    void dismissIdleSince(Clock::time_point time);
    void abortAll();

private:
    friend class Connection;

    const int m_thread;
    const std::shared_ptr<TrafficCounters> m_counters = std::make_shared<TrafficCounters>();
    std::atomic<size_t> m_size{0};

    mutable Spinlock m_lock;  // Guards the rest.
    List<Connection> m_connections;
    size_t m_idle = 0;
    // A key is never later than its connection's expiry, and is corrected only when it comes up. So
    // a busy keep-alive connection touches this once an idle timeout, and not once a request.
    std::set<std::pair<Clock::time_point, Connection*>> m_expiries;
};

}  // namespace sylar::detail
