#include "sylar/scheduler/worker_registry.h"

#include <cstddef>

#include "sylar/scheduler/watchdog.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {

SYLAR_THREAD_LOCAL WorkerRecord* t_workerRecord = nullptr;

namespace {

struct Registry {
    List<WorkerRecord> records;  // Guarded by lock.
    Spinlock lock;
};
constinit Registry g_registry;

[[maybe_unused]] const int kEmptyRegistryInChild =
    pthread_atfork(nullptr, nullptr, [] { new (&g_registry) Registry; });

}  // namespace

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

// Where bin/sylar-gdb.py finds things, so that it needs symbols but no debugging information. It
// reads these words in this order. A list is a pointer to a node, which starts with the next.
struct DebuggerLayout {
    const void* workers = &g_registry.records;
    size_t recordWorker = offsetof(WorkerRecord, worker);
    size_t workerThread = offsetof(Worker, m_threadId);
    size_t workerFibers = offsetof(Worker, m_fibers);
    size_t fiberNode = sizeof(Parker);
    size_t fiberId = offsetof(Fiber, m_fiberId);
    size_t fiberName = offsetof(Fiber, m_name);
    size_t fiberState = offsetof(Fiber, m_status);
    size_t fiberWaitsFor = offsetof(Fiber, m_waitsFor);
    size_t fiberRegisters = offsetof(Fiber, m_context.m_registers);
};

#pragma GCC diagnostic pop

extern "C" [[gnu::used]] constinit const DebuggerLayout sylar_debugger_layout{};

WorkerRegistration::WorkerRegistration(Worker& worker)
    : m_record(std::make_shared<WorkerRecord>()),
      m_outer(std::exchange(t_workerRecord, m_record.get())) {
    m_record->worker = &worker;
    m_record->self = m_record;
    {
        const Spinlock::Lock lock(g_registry.lock);
        g_registry.records.pushBack(*m_record);
    }
    RouseWatchdog();
}

WorkerRegistration::~WorkerRegistration() {
    t_workerRecord = m_outer;
    const Spinlock::Lock registryLock(g_registry.lock);
    g_registry.records.remove(*m_record);
    const Spinlock::Lock recordLock(m_record->lock);
    m_record->worker = nullptr;
}

std::vector<std::shared_ptr<WorkerRecord>> RunningWorkers() {
    std::vector<std::shared_ptr<WorkerRecord>> running;
    const Spinlock::Lock lock(g_registry.lock);
    for (const WorkerRecord& record : g_registry.records) running.push_back(record.self.lock());
    return running;
}

}  // namespace sylar::detail
