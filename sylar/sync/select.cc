// A Select holds the locks of all its channels, taken in address order, while it tries its cases
// and joins their queues. So nothing slips between the two, and it cannot meet its own waiters.
// All its waiters share one Waker: the first claim wins and the others find the wait over.
#include "sylar/sync/select.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <random>

namespace sylar {
namespace detail {

class Selection {
public:
    explicit Selection(std::span<SelectCase* const> cases) : m_cases(cases) {
        for (size_t index = 0; index < cases.size(); ++index) {
            if (!cases[index]->m_enabled) continue;
            m_enabled.push_back(index);
            m_locks.push_back(&cases[index]->m_channel.lock);
        }
        std::sort(m_locks.begin(), m_locks.end(), std::less<>());
        m_locks.erase(std::unique(m_locks.begin(), m_locks.end()), m_locks.end());

        static thread_local std::minstd_rand t_random(GetThreadId());
        std::shuffle(m_enabled.begin(), m_enabled.end(), t_random);
    }

    Result<size_t> run(Deadline deadline) {
        const Result<size_t> chosen = choose(deadline);
        if (chosen) m_cases[*chosen]->handle(m_cases[*chosen]->m_waiter.result);
        if (!m_parked && !deadline.isImmediate()) Fiber::SpendBudget();
        return chosen;
    }

    void lock() noexcept {
        for (Spinlock* lock : m_locks) lock->lock();
    }

    void unlock() noexcept {
        for (Spinlock* lock : m_locks) lock->unlock();
    }

private:
    Result<size_t> choose(Deadline deadline) {
        if (m_enabled.empty()) return WaitError::closed;
        WakeList woken;
        ScopedLock<Selection> locks(*this);
        for (const size_t index : m_enabled) {
            SelectCase& candidate = *m_cases[index];
            candidate.m_waiter.result = candidate.attempt(woken);
            if (Completed(candidate)) return index;
        }
        if (deadline.isImmediate()) return WaitError::timed_out;

        Parker& parker = Parker::Current(m_locks.size());
        const Waker waker = parker.prepare("select");
        for (const size_t index : m_enabled) {
            m_cases[index]->m_queue.enqueue(m_cases[index]->m_waiter, waker);
        }
        locks.unlock();
        m_parked = true;
        Result<size_t> chosen = parker.park(deadline).error();
        for (const size_t index : m_enabled) {
            SelectCase& candidate = *m_cases[index];
            candidate.m_queue.leave(candidate.m_waiter, candidate.m_channel.lock);
            if (Completed(candidate)) chosen = index;
        }
        return chosen;
    }

    static bool Completed(const SelectCase& candidate) noexcept {
        return candidate.m_waiter.result != WaitError::timed_out;
    }

    static constexpr size_t kUsualCases = 8;

    std::span<SelectCase* const> m_cases;
    bool m_parked = false;
    boost::container::small_vector<size_t, kUsualCases> m_enabled;  // Indices, in random order.
    boost::container::small_vector<Spinlock*, kUsualCases> m_locks;
};

}  // namespace detail

Result<size_t> Select(Deadline deadline, std::span<SelectCase* const> cases) {
    return detail::Selection(cases).run(deadline);
}

}  // namespace sylar
