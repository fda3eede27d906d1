// Internal. The workers that are running in this process, for dumps, metrics and the watchdog.
#pragma once

#include <pthread.h>

#include <memory>
#include <vector>

#include "sylar/base/intrusive_list.h"
#include "sylar/base/spinlock.h"

namespace sylar::detail {

class Snapshot;
class Worker;

/// A way to reach a worker that may end at any moment.
struct WorkerRecord : ListNode<> {
    /// Calls `use` with the worker and returns true, unless the worker has ended. `use` runs under
    /// a thread lock.
    template <class Use>
    bool with(Use use) {
        const Spinlock::Lock guard(lock);
        if (worker) use(*worker);
        return worker != nullptr;
    }

    Worker* worker = nullptr;  // Guarded by lock.
    Spinlock lock;
    const pthread_t thread = pthread_self();
    std::atomic<Snapshot*> signalled{nullptr};  // What the thread's next signal is to fill.
    std::weak_ptr<WorkerRecord> self;
};

/// Keeps the calling thread's worker in the registry for its scope.
class WorkerRegistration {
public:
    explicit WorkerRegistration(Worker& worker);
    WorkerRegistration(const WorkerRegistration&) = delete;
    WorkerRegistration& operator=(const WorkerRegistration&) = delete;
    ~WorkerRegistration();

private:
    const std::shared_ptr<WorkerRecord> m_record;
    WorkerRecord* const m_outer;
};

extern SYLAR_THREAD_LOCAL WorkerRecord* t_workerRecord;

/// The running workers, oldest first. Any thread may call it.
std::vector<std::shared_ptr<WorkerRecord>> RunningWorkers();

}  // namespace sylar::detail
