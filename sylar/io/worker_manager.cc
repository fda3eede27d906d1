#include "sylar/io/worker_manager.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "sylar/base/singleton.h"
#include "sylar/config/config.h"
#include "sylar/sync/cancellation.h"

namespace sylar {
namespace {

const auto g_workerPools = Config::Lookup("workers", WorkerPoolConfigs(), "named pools of workers",
                                          {.needsRestart = true});

/// How much the schedulers have run so far, or nothing if any has work that is not done.
std::optional<uint64_t> SwitchesIfAllIdle(const std::vector<Scheduler::ptr>& schedulers) {
    uint64_t switches = 0;
    for (const Scheduler::ptr& scheduler : schedulers) {
        if (!scheduler->isIdle()) return std::nullopt;
        for (const WorkerStats& worker : scheduler->stats()) switches += worker.switches;
    }
    return switches;
}

/// Work can move to a pool that one sweep has passed already, so it takes two that agree.
void AwaitAllIdle(const std::vector<Scheduler::ptr>& schedulers) {
    using std::chrono::milliseconds;
    const CancellationShield shield;
    std::optional<uint64_t> earlier;
    for (milliseconds pause(1);; pause = std::min(2 * pause, milliseconds(64))) {
        const std::optional<uint64_t> switches = SwitchesIfAllIdle(schedulers);
        if (switches && switches == earlier) return;
        earlier = switches;
        SleepFor(switches ? milliseconds(1) : pause);
    }
}

}  // namespace

void WorkerPoolConfig::describe(ConfigFields& fields) {
    constexpr uint32_t kMost = 1024;
    fields.optional("thread_num", threads, {.min = 1, .max = kMost});
    fields.optional("worker_num", copies, {.min = 1, .max = kMost});
}

bool WorkerManager::init() { return init(g_workerPools->getValue()); }

bool WorkerManager::init(const WorkerPoolConfigs& pools) {
    decltype(m_pools) started;
    for (const auto& [name, config] : pools) {
        if (get(name)) continue;
        for (uint32_t copy = 0; copy < config.copies; ++copy) {
            started[name].copies.push_back(std::make_shared<IOManager>(
                config.threads, false, copy == 0 ? name : fmt::format("{}-{}", name, copy)));
        }
    }
    const Spinlock::Lock lock(m_lock);
    m_pools.merge(started);
    return true;
}

void WorkerManager::add(Scheduler::ptr scheduler) {
    const int first = scheduler ? scheduler->threadIds().front() : 0;
    if (first == 0 || first == GetThreadId()) {
        throw std::invalid_argument("a worker pool must be running on threads of its own");
    }
    const Spinlock::Lock lock(m_lock);
    m_pools[scheduler->getName()].copies.push_back(std::move(scheduler));
}

Scheduler::ptr WorkerManager::get(std::string_view name) {
    const Spinlock::Lock lock(m_lock);
    const auto found = m_pools.find(name);
    if (found == m_pools.end()) return nullptr;
    Pool& pool = found->second;
    return pool.copies[pool.turns++ % pool.copies.size()];
}

IOManager::ptr WorkerManager::getAsIOManager(std::string_view name) {
    return std::dynamic_pointer_cast<IOManager>(get(name));
}

Scheduler::ptr WorkerManager::require(std::string_view name) {
    if (Scheduler::ptr scheduler = get(name)) return scheduler;
    std::vector<std::string_view> names;
    const Spinlock::Lock lock(m_lock);
    for (const auto& pool : m_pools) names.push_back(pool.first);
    throw std::out_of_range(
        fmt::format("no worker pool is named \"{}\"; running: [{}]", name, fmt::join(names, ", ")));
}

std::vector<Scheduler::ptr> WorkerManager::all() const {
    std::vector<Scheduler::ptr> schedulers;
    const Spinlock::Lock lock(m_lock);
    for (const auto& [name, pool] : m_pools) {
        schedulers.insert(schedulers.end(), pool.copies.begin(), pool.copies.end());
    }
    return schedulers;
}

void WorkerManager::stop() {
    const std::vector<Scheduler::ptr> schedulers = all();
    for (const Scheduler::ptr& scheduler : schedulers) {
        if (scheduler->workerIndex() < 0) continue;
        throw std::logic_error("the worker pools cannot be stopped by one of their own workers");
    }
    if (schedulers.size() > 1) AwaitAllIdle(schedulers);
    for (const Scheduler::ptr& scheduler : schedulers) scheduler->stop();

    decltype(m_pools) stopped;
    const Spinlock::Lock lock(m_lock);
    m_pools.swap(stopped);
}

WorkerManager* WorkerMgr::GetInstance() { return Singleton<WorkerManager>::GetInstance(); }

}  // namespace sylar
