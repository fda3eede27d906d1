#include "sylar/io/fd_context.h"

#include <sched.h>

#include "sylar/base/errno_guard.h"
#include "sylar/io/reactor.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {
namespace {

constexpr short kAlwaysReported = POLLERR | POLLHUP | POLLNVAL;
constexpr short kStopsReadsShort = kAlwaysReported | kPeerClosed | POLLPRI;
constexpr short kAnyEvent = -1;

}  // namespace

inline bool FdContext::Released::add(FdWaiter& waiter) noexcept {
    if (waiter.role == WaiterRole::callback) {
        callbacks.pushBack(waiter);
        return true;
    }
    const bool claimed = waiter.waker.claim();
    if (claimed) fibers.add(waiter.waker);
    return claimed;
}

void FdContext::Released::scheduleCallbacks() noexcept {
    while (FdWaiter* waiter = callbacks.popFront()) {
        std::unique_ptr<FdCallback> event(static_cast<FdCallback*>(waiter));
        Worker& worker = event->reactor->worker();
        // The task takes the callback's hold on the scheduler along.
        worker.submitPinned(Task::Make([event = std::move(event)] { event->callback(); }));
    }
}

// Waiters go on after the close, so that their next call finds it done. But a worker that sleeps in
// poll or select keeps the file open, and the close may be waiting for its end, as `pclose` does.
FdContext::Closing::Closing(int fd) noexcept : m_context(Find(fd)), m_fd(fd) {
    if (!m_context) return;
    {
        Released atOnce;
        const Spinlock::Lock lock(m_context->m_lock);
        bool pollerHoldsFile = false;
        for (const FdWaiter& waiter : m_context->m_waiters.firsts()) {
            pollerHoldsFile |= waiter.reactor && !waiter.reactor->isEdgeTriggered();
        }
        ++m_context->m_closers;
        m_context->reset(fd, pollerHoldsFile ? atOnce : m_released);
        m_generation = m_context->generation();
    }
    while (m_context->m_pins.load() != 0) sched_yield();
}

FdContext::Closing::~Closing() {
    if (!m_context) return;
    const Spinlock::Lock lock(m_context->m_lock);
    --m_context->m_closers;
    if (m_context->generation() != m_generation) return;
    // They may wait for the file that has gone, of which no poller will speak again.
    m_context->sendAway(m_fd, kAnyEvent, 0, m_released);
}

void FdContext::reset(int fd, Released& released) noexcept {
    ++m_generation;
    sendAway(fd, kAnyEvent, EBADF, released);
    m_kind.store(FdKind::unknown, std::memory_order_relaxed);
    m_shortReadsMislead.store(false, std::memory_order_relaxed);
    m_drainedOn.store(0, std::memory_order_relaxed);
    m_withoutNoWait.store(0, std::memory_order_relaxed);
    m_adopted = m_revoked = m_modeKnown = false;
    m_home = m_exclusiveIn = 0;
}

void FdContext::adopt(int fd, FdKind kind) noexcept {
    Released released;
    const Spinlock::Lock lock(m_lock);
    reset(fd, released);
    m_adopted = true;
    m_kind.store(kind, std::memory_order_relaxed);
    m_exclusiveIn = SharingEpoch();
}

void FdContext::revoke(int fd) noexcept {
    Released released;
    const Spinlock::Lock lock(m_lock);
    m_revoked = true;
    sendAway(fd, kAnyEvent, EBADF, released);
}

void FdContext::distrustShortReads() noexcept {
    m_shortReadsMislead.store(true, std::memory_order_relaxed);
    m_drainedOn.store(0, std::memory_order_relaxed);
}

bool FdContext::cancel(int fd, short events) noexcept {
    Released released;
    const Spinlock::Lock lock(m_lock);
    return sendAway(fd, events, ECANCELED, released);
}

// Without an `error`, they are woken to try again.
bool FdContext::sendAway(int fd, short events, int error, Released& released) noexcept {
    bool any = false;
    m_waiters.take([&](FdWaiter& waiter) { return events == kAnyEvent || waiter.events & events; },
                   [&](FdWaiter& waiter) {
                       any = true;
                       waiter.error = error;
                       if (error == 0) waiter.fired = POLLNVAL;
                       if (waiter.role == WaiterRole::callback) disarmLater(fd, waiter);
                       released.add(waiter);
                   });
    return any;
}

// A fiber tells a level-triggered poller itself that it has left, and a callback cannot.
void FdContext::disarmLater(int fd, const FdWaiter& callback) noexcept {
    if (!callback.leftOthersBehind && !callback.reactor->isEdgeTriggered()) {
        armLater(fd, *callback.reactor);
    }
}

bool FdContext::dropCallbacks(int fd, short events, const Scheduler& owner) noexcept {
    List<FdWaiter> dropped;
    Spinlock::Lock lock(m_lock);
    m_waiters.take(
        [&](FdWaiter& waiter) {
            return waiter.role == WaiterRole::callback && waiter.events & events &&
                   &waiter.reactor->manager() == &owner;
        },
        [&](FdWaiter& waiter) {
            dropped.pushBack(waiter);
            disarmLater(fd, waiter);
        });
    lock.unlock();
    const bool any = !dropped.empty();
    while (FdWaiter* waiter = dropped.popFront()) delete static_cast<FdCallback*>(waiter);
    return any;
}

SYLAR_HOT int FdContext::enlist(PollToken token, FdWaiter& waiter, bool recheck) noexcept {
    Reactor& reactor = *waiter.reactor;
    const Spinlock::Lock lock(m_lock);
    if (m_generation.load(std::memory_order_relaxed) != token.generation || m_revoked) return EBADF;
    m_waiters.add(waiter);
    m_lastWaiter.store(&waiter, std::memory_order_relaxed);
    if (SYLAR_LIKELY(m_home == reactor.id() && !(waiter.events & ~m_armed) && !recheck)) return 0;
    const int error = arm(token.fd, reactor);
    if (error) m_waiters.remove(waiter);
    return error;
}

int FdContext::watch(FdWaiter& waiter) noexcept {
    const Spinlock::Lock lock(m_lock);
    if (m_revoked) return EBADF;
    m_waiters.add(waiter);
    return 0;
}

void FdContext::enlistFromAfar(int fd, std::unique_ptr<FdCallback> callback) noexcept {
    const Spinlock::Lock lock(m_lock);
    armLater(fd, *callback->reactor);
    m_waiters.add(*callback.release());
}

void FdContext::leave(int fd, FdWaiter& waiter) noexcept {
    const Spinlock::Lock lock(m_lock);
    if (waiter.linked()) m_waiters.remove(waiter);
    if (waiter.reactor && !waiter.reactor->isEdgeTriggered() && !waiter.fired) {
        arm(fd, *waiter.reactor);
    }
}

// Tells the poller what the reactor's waiters want now.
int FdContext::arm(int fd, Reactor& reactor) noexcept {
    const ErrnoGuard keepErrno;
    short wanted = 0;
    for (const FdWaiter& waiter : m_waiters.firsts()) {
        if (waiter.reactor == &reactor) wanted |= waiter.events | POLLERR;
    }
    const bool atHome = m_home == reactor.id();
    if (wanted == 0) {
        if (!atHome) reactor.poller().disarm(fd);
        return 0;
    }
    const PollToken token{fd, m_generation.load(std::memory_order_relaxed)};
    if (!reactor.isEdgeTriggered()) return reactor.poller().arm(token, wanted, false);

    wanted |= kPeerClosed | POLLPRI | (atHome ? m_armed : 0);
    const int error = reactor.poller().arm(token, wanted, atHome);
    m_home = !error && mayCache() ? reactor.id() : 0;
    m_armed = wanted;
    return error;
}

void FdContext::armLater(int fd, Reactor& reactor) noexcept {
    reactor.worker().submitPinned(Task::Make([this, fd, &reactor] {
        Spinlock::Lock lock(m_lock);
        const PollToken token{fd, generation()};
        if (arm(fd, reactor) == 0) return;
        lock.unlock();
        // Whatever the poller has against it, the callback's own call will find out.
        deliver(reactor, {token, POLLERR});
    }));
}

[[gnu::always_inline]] inline void FdContext::wake(int fd, Reactor& reactor, short events,
                                                   bool turnTakersOnly,
                                                   Released& released) noexcept {
    bool awaited = false;
    short served = 0;  // The events for which someone has the turn.
    m_waiters.take(
        [&](FdWaiter& waiter) {
            if (waiter.reactor != &reactor) return false;
            awaited = true;
            if (!(events & (waiter.events | kAlwaysReported))) return false;
            if (waiter.role != WaiterRole::turn_taker) return !turnTakersOnly;
            const bool concernsAll = events & (kAlwaysReported | (waiter.events & kPeerClosed));
            return concernsAll || !(waiter.events & served);
        },
        [&](FdWaiter& waiter) {
            waiter.fired = events;
            if (released.add(waiter) && waiter.role == WaiterRole::turn_taker) {
                served |= waiter.events;
            }
        });
    if (!reactor.isEdgeTriggered() || (!awaited && m_home != reactor.id())) arm(fd, reactor);
}

SYLAR_HOT void FdContext::deliver(Reactor& reactor, const PollEvent& event) noexcept {
    Released released;
    const Spinlock::Lock lock(m_lock);
    const int fd = event.token.fd;
    if (SYLAR_UNLIKELY(m_generation.load(std::memory_order_relaxed) != event.token.generation)) {
        if (!reactor.isEdgeTriggered()) arm(fd, reactor);
        return;
    }
    if (SYLAR_UNLIKELY(event.events & kStopsReadsShort)) distrustShortReads();
    if (event.events & POLLIN) m_drainedOn.store(0, std::memory_order_relaxed);
    wake(fd, reactor, event.events, false, released);
}

void FdContext::passTurn(int fd, Reactor& reactor, short direction) noexcept {
    Released released;
    const Spinlock::Lock lock(m_lock);
    wake(fd, reactor, direction, true, released);
}

bool FdContext::isAtHomeOn(uint32_t reactor) noexcept {
    const Spinlock::Lock lock(m_lock);
    return m_home == reactor;
}

}  // namespace sylar::detail
