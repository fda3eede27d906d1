#include "sylar/scheduler/offload.h"

#include <pthread.h>

#include <thread>

#include "sylar/base/service_thread.h"
#include "sylar/base/wait_queue.h"
#include "sylar/config/config.h"
#include "sylar/scheduler/worker.h"

namespace sylar {
namespace detail {

namespace {

// Null except on the pool's threads, while they block signals.
SYLAR_THREAD_LOCAL const sigset_t* t_startersMask = nullptr;

}  // namespace

// Every thread is running a job, searching (certain to look at the queue before it sleeps) or
// idle. While jobs outnumber searchers and the limit allows, another thread is made to search.
class OffloadPool {
public:
    static constexpr uint32_t kDefaultLimit = 64;

    constexpr OffloadPool() noexcept = default;

    /// Queues `job` and parks. `owner` holds the job if the wait may be given up, or else is null.
    Result<> execute(OffloadJob& job, std::unique_ptr<OffloadJob>* owner, Deadline deadline) {
        if (t_insidePool) {
            job.run();  // Waiting for another thread would deadlock a pool full of such jobs.
            return {};
        }
        Parker& parker = Parker::Current();
        job.m_errno = errno;
        {
            WakeList woken;
            const Spinlock::Lock lock(m_lock);
            const int error = staff(m_queued + 1, woken);
            if (error != 0 && m_running + m_searching == 0) {
                throw std::system_error(error, std::generic_category(),
                                        "cannot start a thread for offloaded work");
            }
            job.m_caller =
                parker.prepare("offload", owner ? Interruptible::yes : Interruptible::no);
            m_jobs.pushBack(job);
            ++m_queued;
            m_hasJobs.store(true, std::memory_order_relaxed);
        }
        Worker::ExpectReply();
        const Result<> result = parker.park(deadline);
        if (!result && withdraw(*owner)) return result;
        errno = job.m_errno;
        return {};
    }

    void setLimit(size_t threads) noexcept {
        WakeList woken;
        const Spinlock::Lock lock(m_lock);
        m_limit = threads;
        staff(m_queued, woken);
    }

    OffloadLoad load() noexcept {
        const Spinlock::Lock lock(m_lock);
        return {m_running, m_queued};
    }

    /// The threads and the parked callers do not exist in a forked child.
    void forgetAfterFork() noexcept {
        const size_t limit = m_limit;
        std::construct_at(this)->m_limit = limit;
    }

private:
    using Stage = OffloadJob::Stage;

    /// Finds threads for `jobs` queued jobs. Returns the error of a thread that did not start.
    int staff(size_t jobs, WakeList& woken) noexcept {
        while (jobs > m_searching && m_running + m_searching < m_limit) {
            if (!m_idle.claimFirst(woken)) {
                if (const int error = startThread()) return error;
            }
            ++m_searching;
        }
        return 0;
    }

    int startThread() noexcept {
        pthread_sigmask(SIG_BLOCK, nullptr, &m_startersMask);
        return StartServiceThread(
            [](void* pool) -> void* { static_cast<OffloadPool*>(pool)->serve(); }, this);
    }

    [[noreturn]] void serve() noexcept {
        SetThreadName("offload");
        t_insidePool = true;
        Spinlock::Lock lock(m_lock);
        const sigset_t startersMask = m_startersMask;
        lock.unlock();
        t_startersMask = &startersMask;
        for (;;) {
            OffloadJob& job = takeJob();
            errno = job.m_errno;
            job.run();
            job.m_errno = errno;
            finish(job);
            linger();
        }
    }

    OffloadJob& takeJob() noexcept {
        for (;;) {
            Spinlock::Lock lock(m_lock);
            --m_searching;
            if (OffloadJob* job = m_running < m_limit ? m_jobs.front() : nullptr) {
                dequeue(*job);
                job->m_stage = Stage::running;
                ++m_running;
                return *job;
            }
            Waiter waiter;
            m_idle.wait(waiter, lock, "offloaded work", Deadline::Never(), Interruptible::no);
        }
    }

    void finish(OffloadJob& job) noexcept {
        WakeList woken;
        Spinlock::Lock lock(m_lock);
        if (job.m_stage == Stage::abandoned) {
            lock.unlock();
            delete &job;
            lock.lock();
        } else {
            job.m_stage = Stage::done;
            if (job.m_caller.claim()) woken.add(job.m_caller);
        }
        --m_running;
        ++m_searching;
    }

    /// Calls come in runs, and a sleep with its wake-up costs more than this. One thread at a time.
    void linger() noexcept {
        static const bool worthwhile = std::thread::hardware_concurrency() > 1;
        if (!worthwhile || m_lingering.exchange(true, std::memory_order_relaxed)) return;
        const Deadline enough = std::chrono::microseconds(10);
        while (!m_hasJobs.load(std::memory_order_relaxed) && !enough.expired()) CpuRelax();
        m_lingering.store(false, std::memory_order_relaxed);
    }

    /// Gives up a job whose wait failed. False if it has finished meanwhile: a result beats both.
    bool withdraw(std::unique_ptr<OffloadJob>& job) noexcept {
        const Spinlock::Lock lock(m_lock);
        if (job->m_stage == Stage::done) return false;
        if (job->m_stage == Stage::queued) {
            dequeue(*job);
        } else {
            job.release()->m_stage = Stage::abandoned;
        }
        return true;
    }

    void dequeue(OffloadJob& job) noexcept {
        m_jobs.remove(job);
        m_hasJobs.store(--m_queued > 0, std::memory_order_relaxed);
    }

    static inline thread_local bool t_insidePool = false;

    std::atomic<bool> m_hasJobs{false};  // A hint for the thread that lingers.
    std::atomic<bool> m_lingering{false};
    Spinlock m_lock;  // Guards the rest.
    List<OffloadJob> m_jobs;
    WaitQueue m_idle;
    size_t m_queued = 0;
    size_t m_running = 0;
    size_t m_searching = 0;
    size_t m_limit = kDefaultLimit;
    sigset_t m_startersMask{};
};

namespace {

// It has no destructor, so its threads may go on while the process exits.
constinit OffloadPool g_offloadPool;

const uint64_t kOffloadLimitListener = [] {
    const auto limit = Config::Lookup("offload.max_threads", OffloadPool::kDefaultLimit,
                                      "how many offloaded calls may run at once", {.min = 1});
    g_offloadPool.setLimit(limit->getValue());
    return limit->addListener([](uint32_t, uint32_t now) { g_offloadPool.setLimit(now); });
}();

const int kOffloadForkHandler = pthread_atfork(nullptr, nullptr, [] {
    g_offloadPool.forgetAfterFork();
    if (t_startersMask) {
        pthread_sigmask(SIG_SETMASK, std::exchange(t_startersMask, nullptr), nullptr);
    }
});

}  // namespace

SignalMaskForChild::SignalMaskForChild(const sigset_t* mask) noexcept
    : m_startersMask(std::exchange(t_startersMask, nullptr)) {
    if (m_startersMask) pthread_sigmask(SIG_SETMASK, mask ? mask : m_startersMask, &m_poolsMask);
}

SignalMaskForChild::~SignalMaskForChild() {
    if (!m_startersMask) return;
    pthread_sigmask(SIG_SETMASK, &m_poolsMask, nullptr);
    t_startersMask = m_startersMask;
}

void OffloadJob::runToEnd() { g_offloadPool.execute(*this, nullptr, Deadline::Never()); }

Result<> OffloadJob::RunOrAbandon(std::unique_ptr<OffloadJob>& job, Deadline deadline) {
    if (const Result<> allowed = Parker::OfTask().checkInterrupted(deadline); !allowed) {
        Fiber::SpendBudget();
        return allowed;
    }
    return g_offloadPool.execute(*job, &job, deadline);
}

}  // namespace detail

OffloadLoad GetOffloadLoad() noexcept { return detail::g_offloadPool.load(); }

}  // namespace sylar
