// Internal. One request to a ring, for which the calling fiber parks.
//
// The kernel holds the fiber's memory, so the fiber never leaves before the last completion. A
// timeout, a cancel or a close only asks the kernel to stop; if the work was done by then, it
// counts.
#pragma once

#include "sylar/io/fd_call.h"

namespace sylar::detail {

/// The calling fiber's ring, or null.
inline Ring* RingOfFiber() noexcept {
    Ring* ring = t_reactor ? t_reactor->ring() : nullptr;
    return ring && Reactor::OfFiber() ? ring : nullptr;
}

class RingCall final : private Operation {
public:
    explicit RingCall(Ring& ring) noexcept : m_ring(ring) {}

    /// Carries out `request`, whatever happens meanwhile. Returns its result, or -EAGAIN if the
    /// ring has no room. `what` names the wait in fiber dumps.
    [[gnu::always_inline]] int finish(const Request& request, const char* what) noexcept {
        if (!m_ring.start(request, *this)) return -EAGAIN;
        awaitEnd(what);
        return m_result;
    }

    /// As `finish`, but gives up as a wait for `direction` on the descriptor would.
    [[gnu::always_inline]] int attempt(const Request& request, short direction,
                                       Deadline deadline) noexcept {
        if (!m_ring.start(request, *this)) return -EAGAIN;
        m_waiter.events = direction;
        m_interruption = ParkOnDescriptor(request.fd, m_waiter, deadline);
        if (SYLAR_UNLIKELY(!m_done)) stop(request);
        return m_result;
    }

    /// The errno for whatever made `attempt` give up, or 0.
    int interruption() const noexcept { return m_interruption; }

private:
    void complete(const Completion& completion) noexcept override;
    void stop(const Request& request) noexcept;

    [[gnu::always_inline]] void awaitEnd(const char* what) noexcept {
        m_waiter.waker = t_fiber->prepare(what, Interruptible::no);
        t_fiber->park();
    }

    Ring& m_ring;
    int m_result = 0;
    int m_interruption = 0;
    bool m_hasResult = false;
    bool m_done = false;
    bool m_stopping = false;
    FdWaiter m_waiter;
};

}  // namespace sylar::detail
