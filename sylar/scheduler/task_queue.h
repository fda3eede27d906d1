// Internal. One worker's tasks that have not started.
//
// Private tasks (pinned ones, and all of a scheduler with one worker) are the owner's alone and
// need no lock. Shared tasks can be pushed and stolen by any thread. Ready fibers are in a third
// queue, the worker's. To serve the three in order of arrival, each item notes how many were
// pushed before it: a fiber waits for that many tasks, and a private task for that many shared
// ones.
#pragma once

#include "sylar/base/relaxed_counter.h"
#include "sylar/base/spinlock.h"
#include "sylar/scheduler/task.h"

namespace sylar::detail {

class TaskQueue {
public:
    ~TaskQueue() {
        while (const Task::Owner task{pop()}) {
        }
    }

    bool empty() const noexcept { return m_private.empty() && sharedCount() == 0; }
    uint32_t pushed() const noexcept {
        return m_privatePushed + m_sharedPushed.load(std::memory_order_relaxed);
    }
    uint32_t taken() const noexcept { return m_privateTaken + m_sharedTaken; }

    /// Whether the first `count` tasks ever pushed have all been taken.
    bool hasServed(uint32_t count) const noexcept { return Reached(taken(), count); }

    /// Any thread may call these. `m_sharedPushed` is the write of the protocol in inbox.h.
    uint32_t sharedCount() const noexcept {
        const uint32_t taken = m_sharedTaken;
        return m_sharedPushed.load() - taken;
    }

    void pushShared(Task& task) noexcept {
        const Spinlock::Lock lock(m_lock);
        m_shared.push(task);
        m_sharedPushed.fetch_add(1);
    }

    void pushPrivate(Task& task) noexcept {
        task.sharedAhead = m_sharedPushed.load(std::memory_order_relaxed);
        m_private.push(task);
        m_privatePushed.add(1);
    }

    [[gnu::always_inline]] Task* pop() noexcept {
        const Task* first = m_private.front();
        if (first ? !Reached(m_sharedTaken, first->sharedAhead) : sharedCount() != 0) {
            if (Task* task = popShared()) return task;
        }
        if (first) m_privateTaken.add(1);
        return m_private.pop();
    }

    /// Takes the older half of the victim's shared tasks, up to a batch. Returns how many.
    uint32_t stealFrom(TaskQueue& victim) noexcept {
        constexpr uint32_t kBatch = 64;
        if (victim.sharedCount() == 0) return 0;
        Queue<Task> stolen;
        Spinlock::Lock victimLock(victim.m_lock);
        const uint32_t count = std::min((victim.sharedCount() + 1) / 2, kBatch);
        for (uint32_t i = 0; i < count; ++i) stolen.push(*victim.m_shared.pop());
        victim.m_sharedTaken.add(count);
        victimLock.unlock();

        const Spinlock::Lock lock(m_lock);
        m_shared.append(stolen);
        m_sharedPushed.fetch_add(count);
        return count;
    }

private:
    [[gnu::noinline]] Task* popShared() noexcept {
        const Spinlock::Lock lock(m_lock);
        Task* task = m_shared.pop();
        if (task) m_sharedTaken.add(1);
        return task;
    }

    static bool Reached(uint32_t counter, uint32_t mark) noexcept {
        return static_cast<int32_t>(counter - mark) >= 0;
    }

    Queue<Task> m_private;
    RelaxedCounter<uint32_t> m_privatePushed;
    RelaxedCounter<uint32_t> m_privateTaken;

    alignas(64) Spinlock m_lock;
    Queue<Task> m_shared;                     // Guarded by m_lock.
    std::atomic<uint32_t> m_sharedPushed{0};  // Written under m_lock.
    RelaxedCounter<uint32_t> m_sharedTaken;   // Written under m_lock.
};

}  // namespace sylar::detail
