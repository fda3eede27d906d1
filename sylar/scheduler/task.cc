#include "sylar/scheduler/task.h"

#include "sylar/base/compiler.h"

namespace sylar::detail {
namespace {

// Recycling would hide a use after free from AddressSanitizer.
constexpr uint32_t kMostSpareTasks = SYLAR_ASAN ? 0 : 4096;

SYLAR_THREAD_LOCAL QueueNode* t_spareTasks = nullptr;
SYLAR_THREAD_LOCAL uint32_t t_roomForSpares = 0;

}  // namespace

SYLAR_HOT Task* Task::Allocate() {
    if (SYLAR_UNLIKELY(!t_spareTasks)) return new Task;
    ++t_roomForSpares;
    return static_cast<Task*>(std::exchange(t_spareTasks, t_spareTasks->queueNext));
}

[[gnu::noinline]] void Task::clear() noexcept {
    if (m_consume) std::exchange(m_consume, nullptr)(m_storage, false);
    options.reset();
}

SYLAR_HOT void Task::Recycle::operator()(Task* task) const noexcept {
    if (SYLAR_UNLIKELY(task->m_consume || task->options)) task->clear();
    if (SYLAR_UNLIKELY(t_roomForSpares == 0)) {
        delete task;
        return;
    }
    --t_roomForSpares;
    task->queueNext = std::exchange(t_spareTasks, task);
}

void Task::KeepSpares(bool keep) noexcept {
    while (t_spareTasks) delete Allocate();
    t_roomForSpares = keep ? kMostSpareTasks : 0;
}

}  // namespace sylar::detail
