#include "sylar/sync/spawned_task.h"

#include <stdexcept>

#include "sylar/base/exception_text.h"
#include "sylar/log/logger.h"

namespace sylar::detail {

Scheduler& CurrentSchedulerFor(const char* user) {
    if (Scheduler* scheduler = Scheduler::GetThis()) return *scheduler;
    throw std::logic_error(std::string(user) + " needs a scheduler: this thread is not a worker");
}

void LogLostException(const std::exception_ptr& exception) noexcept {
    SYLAR_LOG_ERROR(SystemLogger())
        << "a task failed and nobody joins it: " << DescribeException(exception);
}

/// What the scheduler holds. It is destroyed without being run if there is no stack, or if
/// `schedule` throws; the latter leaves no reason, for the spawner gets that exception.
class SpawnedTask::Ticket {
public:
    explicit Ticket(std::shared_ptr<SpawnedTask> task) noexcept : m_task(std::move(task)) {}
    Ticket(Ticket&&) noexcept = default;

    ~Ticket() {
        if (!m_task) return;
        m_task->discard(std::exchange(m_task->m_startFailure, nullptr));
        m_task->finish();
    }

    void operator()() noexcept { std::exchange(m_task, nullptr)->run(); }

private:
    std::shared_ptr<SpawnedTask> m_task;
};

void SpawnedTask::Start(std::shared_ptr<SpawnedTask> task, Scheduler& scheduler,
                        TaskOptions options) {
    options.onStartFailure = [self = task.get()](std::exception_ptr reason) {
        self->m_startFailure = std::move(reason);
    };
    scheduler.schedule(Ticket(std::move(task)), std::move(options));
}

void SpawnedTask::run() noexcept {
    Parker& parker = Parker::OfTask();
    parker.setScopeDeadline(m_scope);
    Spinlock::Lock lock(m_lock);
    m_parker = &parker;
    if (m_cancelled) parker.cancel();
    lock.unlock();

    call();
    parker.destroyLocals();

    lock.lock();
    m_parker = nullptr;
    lock.unlock();
    finish();
}

void SpawnedTask::cancel() noexcept {
    const Spinlock::Lock lock(m_lock);
    m_cancelled = true;
    if (m_parker) m_parker->cancel();
}

const char* SpawnedTask::waitsFor() const noexcept {
    const Spinlock::Lock lock(m_lock);
    return m_parker ? m_parker->waitsFor() : nullptr;
}

}  // namespace sylar::detail
