// Internal. Keeps one child serving, and holds its listeners so that they outlive it.
//
// It knows nothing of servers. A child adopts the listeners that fit its configuration, binds the
// rest, and reports them all before it says that it is ready. That set then replaces the old one.
// So a restart and an upgrade are the same step, and the supervisor's own process id never changes.
//
//   starting --ready--> serving --a successor is ready, or a stop--> leaving
//
// At most one child is starting and at most one is serving.
#pragma once

#include <list>

#include "sylar/app/supervised_child.h"
#include "sylar/net/address.h"

namespace sylar::detail {

/// Called once the first child is ready, with its "STATUS=" text.
using StartedCallback = std::function<void(const std::string& status)>;

class Supervisor {
public:
    struct Options {
        ChildBody body;
        /// Whether SIGUSR2 starts a successor. Otherwise the child gets the signal.
        bool upgrades = false;
        StartedCallback onStarted{};
    };

    Supervisor(Options options, Inheritance inheritance);

    /// Blocks until the last child has ended, and returns the exit status. It takes over the
    /// process's signals. Throws `std::runtime_error` with the cause if the first start fails.
    int run();

private:
    using Role = SupervisedChild::Role;

    SupervisedChild* find(Role role);
    void await(int signals);
    void onSignal(int number);
    void readNotices(SupervisedChild& child);
    void onReady(SupervisedChild& child, const std::string& status);
    void reapChildren();
    void onEnd(const SupervisedChild& child);
    void planRestart(const std::string& cause);
    void startChildIfDue();
    void stop();
    void closeOwnListeners();
    void replaceListeners(std::vector<SharedListener> listeners);

    const Options m_options;
    const UniqueFd m_systemd;
    std::vector<SharedListener> m_listeners;
    std::vector<UnixAddress> m_socketFiles;  // Each is removed once nobody holds its socket.
    std::list<SupervisedChild> m_children;
    Deadline m_nextStart = Deadline::Immediate();
    Clock::duration m_restartPause{};
    bool m_everReady = false;
    bool m_reloadOwed = false;  // To a child that was starting, and may have read the old files.
    bool m_stopping = false;
    int m_exitStatus = 0;
};

}  // namespace sylar::detail
