#include "sylar/http/early_flush.h"

#include "sylar/scheduler/scheduler.h"

namespace sylar::http::detail {

void EarlyFlush::allow(Writer& writer) {
    Spinlock::Lock lock(m_loan->lock);
    m_loan->writer = &writer;
    m_allowed = true;
    if (m_loan->taskIsScheduled) return;
    Scheduler* const scheduler = Scheduler::GetThis();
    if (!scheduler) return;
    const auto flush = [loan = m_loan] {
        const Spinlock::Lock taskLock(loan->lock);
        loan->taskIsScheduled = false;
        if (loan->writer) loan->writer->flushWithoutWaiting();
    };
    scheduler->schedule(flush, GetThreadId());
    m_loan->taskIsScheduled = true;
}

}  // namespace sylar::http::detail
