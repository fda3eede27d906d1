// Internal. Takes connections from one listener and places them on workers.
//
// It takes a place under the limit only after it has accepted, for otherwise a quiet listener would
// keep one from a busy listener. So each may hold one connection that waits for a place. A
// connection that has been accepted is never dropped, unless the options say to refuse it.
#pragma once

#include "sylar/net/server_engine.h"

namespace sylar {

class TcpServer::Engine::Acceptor {
public:
    /// The engine has counted this acceptor, and the destructor ends that.
    Acceptor(Engine& engine, const detail::Listener& listener) noexcept
        : m_engine(engine), m_listener(listener) {}
    Acceptor(const Acceptor&) = delete;
    Acceptor& operator=(const Acceptor&) = delete;
    ~Acceptor() { m_engine.endAcceptor(); }

    /// Accepts until the server stops.
    void run();

    /// Accepts the clients that are connected already, which closing the listener would reset.
    void emptyQueue();

private:
    void awaitClient();
    bool acceptOne(Deadline deadline);
    void awaitRoom(Spinlock::Lock& lock);
    bool takePlace();
    detail::ConnectionSet& chooseSet() const;
    void backOff(int cause, Clock::duration pause);

    Engine& m_engine;
    const detail::Listener& m_listener;
};

}  // namespace sylar
