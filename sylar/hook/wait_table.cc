#include "sylar/hook/wait_table.h"

#include <memory>

#include "sylar/base/errno_guard.h"

namespace sylar::detail {
namespace {

// Shared with the thread's signal handlers.
SYLAR_THREAD_LOCAL volatile bool t_siteIsOpen = false;
SYLAR_THREAD_LOCAL volatile bool t_wakeWasPutOff = false;

}  // namespace

std::atomic<Site::Table*> Site::s_table{nullptr};

Site::Table& Site::TheTable() noexcept {
    Table* present = s_table.load(std::memory_order_acquire);
    if (SYLAR_LIKELY(present)) return *present;
    const ErrnoGuard keepErrno;
    auto* fresh = MapZeroed<Table>(1);
    // A fork handler would come too late: an allocator's own runs first, and unlocks its locks.
    madvise(fresh, sizeof *fresh, MADV_WIPEONFORK);
    if (s_table.compare_exchange_strong(present, fresh)) return *fresh;
    munmap(fresh, sizeof *fresh);
    return *present;
}

Site::Site(const void* address) noexcept : m_bucket(TheTable().buckets[IndexOf(address)]) {
    t_siteIsOpen = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    m_bucket.lock.lock();
    m_state = m_bucket.first.load(std::memory_order_relaxed);
    while (m_state && m_state->address != address) m_state = m_state->next;
    if (!m_state) m_state = &m_blank;
    m_blank.address = address;
}

Site::~Site() {
    const bool needed = m_state->holds > 0 || m_state->promises > 0 || !m_state->writers.empty() ||
                        !m_state->readers.empty() || !m_state->sleepers.empty();
    if (needed && m_state == &m_blank) keep();
    if (!needed && m_state != &m_blank) discard();
    m_bucket.lock.unlock();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    t_siteIsOpen = false;
    if (SYLAR_UNLIKELY(t_wakeWasPutOff)) WakeAllSleepers();
}

void Site::keep() noexcept {
    constexpr size_t kBatch = 1024;
    Table& table = TheTable();
    const Spinlock::Lock lock(table.sparesLock);
    if (!table.spares) {
        table.spares = MapZeroed<AddressState>(kBatch);
        for (size_t i = 1; i < kBatch; ++i) table.spares[i - 1].next = &table.spares[i];
    }
    m_blank.next = m_bucket.first.load(std::memory_order_relaxed);
    AddressState* slot = std::exchange(table.spares, table.spares->next);
    m_bucket.first.store(std::construct_at(slot, std::move(m_blank)), std::memory_order_relaxed);
}

void Site::discard() noexcept {
    AddressState* before = m_bucket.first.load(std::memory_order_relaxed);
    if (before == m_state) {
        m_bucket.first.store(m_state->next, std::memory_order_relaxed);
    } else {
        while (before->next != m_state) before = before->next;
        before->next = m_state->next;
    }
    Table& table = TheTable();
    const Spinlock::Lock lock(table.sparesLock);
    m_state->next = std::exchange(table.spares, m_state);
}

bool Site::IsOpenOnThread() noexcept { return t_siteIsOpen; }

void Site::enlist(AddressWaiter& waiter, AddressLine AddressState::*line, const char* what,
                  Interruptible interruptible) noexcept {
    waiter.m_waker = t_fiber->prepare(what, interruptible);
    waiter.m_what = what;
    waiter.m_interruptible = interruptible;
    waiter.m_address = m_state->address;
    waiter.m_line = line;
    waiter.overtaken ? (m_state->*line).pushFront(waiter) : (m_state->*line).pushBack(waiter);
}

AddressWaiter* Site::ClaimFirst(AddressLine& line, WakeList& woken) noexcept {
    while (AddressWaiter* waiter = line.popFront()) {
        if (!waiter->m_waker.claim()) continue;
        woken.add(waiter->m_waker);
        return waiter;
    }
    return nullptr;
}

int Site::WakeSleepers(const void* address, int count) noexcept {
    if (SYLAR_UNLIKELY(t_siteIsOpen)) {
        t_wakeWasPutOff = true;  // The code that this handler interrupted may have the very lock.
        return 0;
    }
    Site site(address);
    int woken = 0;
    while (woken < count && site.wakeFirst(site->sleepers)) ++woken;
    return woken;
}

void Site::WakeAllSleepers() noexcept {
    while (t_wakeWasPutOff) {
        t_wakeWasPutOff = false;
        t_siteIsOpen = true;
        for (Bucket& bucket : TheTable().buckets) {
            WakeList woken;
            const Spinlock::Lock lock(bucket.lock);
            for (AddressState* state = bucket.first; state; state = state->next) {
                // The next Site for the address discards a state that this leaves empty.
                while (ClaimFirst(state->sleepers, woken)) {
                }
            }
        }
        t_siteIsOpen = false;
    }
}

Result<> AddressWaiter::park(ClockTime limit, Deadline latest) noexcept {
    for (;;) {
        const Result<> result = t_fiber->park(std::min(limit.nextLook(), latest));
        if (result) return result;
        const bool goesOn = !limit.hasPassed() && !latest.expired() &&
                            (m_interruptible == Interruptible::no || t_fiber->checkInterrupted());
        Site site(m_address);
        if (!linked()) return result;
        if (!goesOn) {
            ((*site).*m_line).remove(*this);
            return result;
        }
        m_waker = t_fiber->prepare(m_what, m_interruptible);
    }
}

}  // namespace sylar::detail
