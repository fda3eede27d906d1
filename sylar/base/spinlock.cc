#include "sylar/base/spinlock.h"

#include <sched.h>

namespace sylar {

void Spinlock::lockContended() noexcept {
    // Past this many turns the holder has probably been preempted, and needs our processor.
    constexpr unsigned kSpins = 100;
    unsigned turn = 0;
    do {
        while (m_held.load(std::memory_order_relaxed)) {
            if (++turn < kSpins) {
                detail::CpuRelax();
            } else {
                sched_yield();
            }
        }
    } while (m_held.exchange(true, std::memory_order_acquire));
}

}  // namespace sylar
