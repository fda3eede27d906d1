#include "sylar/app/service.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sylar/app/admin_server.h"
#include "sylar/app/concerning.h"
#include "sylar/app/notice.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/settings.h"
#include "sylar/app/standard_streams.h"
#include "sylar/io/worker_manager.h"
#include "sylar/log/logger.h"
#include "sylar/sync/spawn.h"

namespace sylar::detail {
namespace {

// For `onUnload` and the end of the pools, after the last connection has been cut.
constexpr std::chrono::seconds kWindingUp{2};
constexpr std::chrono::seconds kLastAdminReplies{1};

void TakeStep(Module& module, bool (Module::*step)(), std::string_view name) {
    Concerning(fmt::format("module {}: {}", module.getName(), name), [&] {
        if (!(module.*step)()) throw std::runtime_error("it returned false");
    });
}

void StartHosted(const HostedServer& hosted) {
    if (hosted.server->start()) return;
    throw std::runtime_error(hosted.config.id + ": " + hosted.server->getError().message);
}

}  // namespace

Service::Service(std::string directory, Inheritance inheritance)
    : m_directory(std::move(directory)),
      m_manager(std::move(inheritance.manager)),
      m_supervised(inheritance.supervised),
      m_listeners(std::move(inheritance.listeners), supervisor()) {}

std::chrono::milliseconds Service::StopLimit() {
    const AppSettings& settings = AppSettings::Get();
    return settings.drainDelay->getValue() + settings.stopTimeout->getValue() + kWindingUp;
}

ServiceStatus Service::status() const {
    const Spinlock::Lock lock(m_lock);
    return m_status;
}

template <class Work>
void Service::onMainPool(Work work) {
    spawn(*m_mainPool, std::move(work), {.name = "application"}).join();
}

void Service::start() {
    startPools();
    onMainPool([this] {
        loadModules();
        bindServers();
        for (const Module::ptr& module : m_loadedModules) {
            TakeStep(*module, &Module::onServerReady, "onServerReady");
        }
        const auto servers = status().servers;
        for (const HostedServer& hosted : *servers) StartHosted(hosted);
        for (const Module::ptr& module : m_loadedModules) {
            TakeStep(*module, &Module::onServerUp, "onServerUp");
        }
    });
    m_reloader.emplace();
    becomeReady();
}

void Service::startPools() {
    WorkerManager& pools = *WorkerMgr::GetInstance();
    pools.init();
    pools.init({{kMainPool, {}}});
    m_mainPool = pools.getAsIOManager(kMainPool);
}

void Service::loadModules() {
    for (const Module::ptr& module : ModuleMgr::GetInstance()->all()) {
        TakeStep(*module, &Module::onLoad, "onLoad");
        m_loadedModules.push_back(module);
    }
}

void Service::bindServers() {
    const auto bind = [this](HostedServer hosted) {
        m_listeners.supply(*hosted.server, hosted.config.addresses, hosted.config.ssl);
        hosted.urls = hosted.listUrls();
        return hosted;
    };
    const std::string adminAddress = AppSettings::Get().adminAddress->getValue();
    const auto servers = std::make_shared<std::vector<HostedServer>>();
    for (const ServerConfig& config : ConfiguredServers()) {
        servers->push_back(Concerning(
            config.id, [&] { return bind(HostedServer::Make(config, !adminAddress.empty())); }));
    }
    if (!adminAddress.empty()) {
        m_admin = Concerning("admin", [&] {
            m_adminPool = std::make_unique<IOManager>(1, false, "admin");
            return bind(MakeAdminServer(*m_adminPool, adminAddress, [this] { return status(); }));
        });
    }
    m_listeners.closeUnused();
    const Spinlock::Lock lock(m_lock);
    m_status.servers = servers;
}

// The admin server starts last: during an upgrade it shares its listener with a process that is
// ready, and must not answer otherwise.
void Service::becomeReady() {
    Spinlock::Lock lock(m_lock);
    if (m_draining) return;
    m_status.ready = true;
    std::vector<HostedServer> all = *m_status.servers;
    lock.unlock();
    if (m_admin) StartHosted(all.emplace_back(*m_admin));
    if (m_supervised) m_listeners.report();

    std::vector<std::string> places;
    for (const HostedServer& hosted : all) {
        if (m_supervised) hosted.server->shareListeners();
        places.push_back(
            fmt::format("{} on {}", hosted.config.id, fmt::join(hosted.urls, " and ")));
        SYLAR_LOG_INFO(SystemLogger()) << "serving " << places.back();
    }
    m_summary = places.empty() ? "running" : fmt::format("serving {}", fmt::join(places, ", "));
    SYLAR_LOG_PRINT_INFO(SystemLogger(), "ready: process {}, configured from {}", getpid(),
                         m_directory);
    announceReady(m_summary);
}

void Service::announceReady(const std::string& status) const {
    SendNotice(supervisor(), fmt::format("{}{}", notice::kStopLimit, StopLimit().count()));
    std::string line = status;
    std::ranges::replace(line, '\n', ' ');
    SendNotice(m_manager.get(), fmt::format("{}{}{}", notice::kReady, notice::kStatus, line));
}

void Service::reload() {
    const auto now = Clock::now().time_since_epoch() / std::chrono::microseconds(1);
    SendNotice(m_manager.get(), fmt::format("{}MONOTONIC_USEC={}", notice::kReloading, now));
    ReopenOutputs();
    ConfigReport report;
    try {
        const Configuration configuration(m_directory);  // Here, a slow disk holds up no worker.
        onMainPool([&] { report = m_reloader->reload(configuration, *status().servers); });
    } catch (const std::exception& error) {
        report.errors = {error.what()};
        SYLAR_LOG_ERROR(SystemLogger()) << "the reload failed: " << error.what();
    }
    {
        const Spinlock::Lock lock(m_lock);
        ++(report ? m_status.reloads : m_status.failedReloads);
        m_status.reloadErrors = report.errors;
        m_status.needRestart = report.needRestart;
        if (m_draining) return;
    }
    announceReady(report ? m_summary : m_summary + "; the reload failed: " + report.errors.front());
}

void Service::beginDraining() {
    {
        const Spinlock::Lock lock(m_lock);
        m_draining = true;
        m_status.ready = false;
    }
    SendNotice(m_manager.get(), notice::kStopping);
}

void Service::stop(const StopPlan& plan) {
    if (m_admin && plan.replaced) m_admin->server->stop(plan.cutConnections);
    SleepUntil(plan.closeListeners);
    if (const auto servers = status().servers) {
        for (const HostedServer& hosted : *servers) hosted.server->stop(plan.cutConnections);
        for (const HostedServer& hosted : *servers) hosted.server->join();
    }
    // Collectors may refer to the modules, so the pages go first.
    if (m_admin) {
        m_admin->server->stop(std::min(plan.cutConnections, Deadline(kLastAdminReplies)));
        m_admin->server->join();
    }
    m_adminPool.reset();
    if (!m_loadedModules.empty()) onMainPool([this] { unloadModules(); });
    WorkerMgr::GetInstance()->stop();
}

void Service::unloadModules() {
    for (; !m_loadedModules.empty(); m_loadedModules.pop_back()) {
        try {
            TakeStep(*m_loadedModules.back(), &Module::onUnload, "onUnload");
        } catch (const std::exception& error) {
            SYLAR_LOG_ERROR(SystemLogger()) << error.what();
        }
    }
}

}  // namespace sylar::detail
