#include "sylar/sync/worker_group.h"

namespace sylar {

WorkerGroup::WorkerGroup(uint32_t limit, Scheduler* scheduler)
    : m_group(scheduler ? *scheduler : detail::CurrentSchedulerFor("WorkerGroup"), limit) {}

WorkerGroup::~WorkerGroup() noexcept {
    try {
        waitAll();
    } catch (...) {
        detail::LogLostException(std::current_exception());
    }
}

Result<> WorkerGroup::schedule(std::function<void()> task, int thread) {
    auto logged = [task = std::move(task)] {
        try {
            task();
        } catch (...) {
            detail::LogLostException(std::current_exception());
        }
    };
    return m_group.spawn(std::move(logged), {.thread = thread});
}

}  // namespace sylar
