// Named pools of workers, made from the `workers` key:
//
//   workers:
//     io:     {thread_num: 4}
//     accept: {thread_num: 1, worker_num: 2}
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sylar/io/iomanager.h"

namespace sylar {

class ConfigFields;

/// One entry of `workers`: `copies` IOManagers (`worker_num`) of `threads` (`thread_num`) each.
struct WorkerPoolConfig {
    uint32_t threads = 1;
    uint32_t copies = 1;

    /// For the settings, which read and write it so.
    void describe(ConfigFields& fields);
    bool operator==(const WorkerPoolConfig&) const = default;
};

using WorkerPoolConfigs = std::map<std::string, WorkerPoolConfig>;

/// Any thread may call any method, except where noted. Only `init` and `stop` wait.
class WorkerManager {
public:
    /// Starts the pools of `workers`, or of `pools`, whose names are new. Returns true, or throws
    /// as IOManager's constructor does and starts none.
    bool init();
    bool init(const WorkerPoolConfigs& pools);

    /// Adds a scheduler of the caller's own, as one more copy of the pool with its name. It must
    /// have been started. Throws `std::invalid_argument` if it has not, or uses its caller's
    /// thread.
    void add(Scheduler::ptr scheduler);

    /// The pool with that name, or null. Its copies take turns. Never parks.
    Scheduler::ptr get(std::string_view name);

    /// As `get`, and null too if that is not an IOManager.
    IOManager::ptr getAsIOManager(std::string_view name);

    /// Passes `arguments` to `Scheduler::schedule` of the pool with that name. Throws
    /// `std::out_of_range`, naming the pools that exist, if there is none.
    template <class... Arguments>
    void schedule(std::string_view name, Arguments&&... arguments) {
        require(name)->schedule(std::forward<Arguments>(arguments)...);
    }

    /// Every copy of every pool, by name.
    std::vector<Scheduler::ptr> all() const;

    /// Waits until no pool has a task, event or timer left, so that they can pass work to each
    /// other to the end. Then it stops and forgets them. Throws `std::logic_error` if called from
    /// one of their workers.
    void stop();

private:
    struct Pool {
        std::vector<Scheduler::ptr> copies;
        size_t turns = 0;
    };

    Scheduler::ptr require(std::string_view name);

    mutable Spinlock m_lock;
    std::map<std::string, Pool, std::less<>> m_pools;  // Guarded by m_lock.
};

/// The process's own manager, which modules share. Any thread may call it, and it never parks.
struct WorkerMgr {
    static WorkerManager* GetInstance();
};

}  // namespace sylar
