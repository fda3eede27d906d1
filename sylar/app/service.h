// Internal. The pools, modules and servers of an Application, from their start to their end.
//
// One plain thread calls `start`, `reload` and `stop`, and waits while users' code runs on the pool
// "main". Any thread may call `status` and `beginDraining`.
#pragma once

#include <memory>
#include <optional>

#include "sylar/app/listener_stock.h"
#include "sylar/app/module.h"
#include "sylar/app/reloader.h"
#include "sylar/app/service_status.h"
#include "sylar/io/iomanager.h"

namespace sylar::detail {

struct StopPlan {
    /// Whether another process has the listeners, and answers the health checks.
    bool replaced = false;
    Deadline closeListeners = Deadline::Immediate();
    Deadline cutConnections = Deadline::Immediate();
};

class Service {
public:
    Service(std::string directory, Inheritance inheritance);

    /// Throws with the cause if it fails, and then `stop` must still be called.
    void start();
    void reload();
    /// Returns once all work has ended, which users' timers and fibers can put off for ever.
    void stop(const StopPlan& plan);

    /// Makes /readyz fail, and tells the manager.
    void beginDraining();

    ServiceStatus status() const;

    /// The channel to the supervisor, or -1.
    int supervisor() const noexcept { return m_supervised ? m_manager.get() : -1; }

    /// The time within which a stop has ended the process, under the present settings.
    static std::chrono::milliseconds StopLimit();

private:
    template <class Work>
    void onMainPool(Work work);
    void startPools();
    void loadModules();
    void bindServers();
    void becomeReady();
    void announceReady(const std::string& status) const;
    void unloadModules();

    const std::string m_directory;
    const UniqueFd m_manager;
    const bool m_supervised;
    ListenerStock m_listeners;
    std::optional<Reloader> m_reloader;
    IOManager::ptr m_mainPool;
    std::unique_ptr<IOManager> m_adminPool;
    std::optional<HostedServer> m_admin;
    std::vector<Module::ptr> m_loadedModules;
    std::string m_summary;

    mutable Spinlock m_lock;
    ServiceStatus m_status;   // Guarded by m_lock.
    bool m_draining = false;  // Guarded by m_lock.
};

}  // namespace sylar::detail
