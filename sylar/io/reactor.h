// Internal. The I/O side of one IOManager worker: its poller, its tickle pipe and its timers.
#pragma once

#include "sylar/base/unique_fd.h"
#include "sylar/io/iomanager.h"
#include "sylar/io/poller/poller.h"
#include "sylar/io/poller/ring.h"
#include "sylar/scheduler/event_source.h"

namespace sylar::detail {

class Reactor;
extern SYLAR_THREAD_LOCAL Reactor* t_reactor;

class Reactor final : public EventSource {
public:
    Reactor(IOManager& manager, Worker& worker, std::unique_ptr<Poller> poller);

    /// The calling fiber's reactor, or null if a wait must block the thread.
    static Reactor* OfFiber() noexcept {
        return t_fiber && &Parker::Current() == t_fiber ? t_reactor : nullptr;
    }

    /// Never 0, and never used again, so descriptors can remember it after the reactor is gone.
    uint32_t id() const noexcept { return m_id; }
    IOManager& manager() const noexcept { return m_manager; }
    Worker& worker() const noexcept { return m_worker; }
    Poller& poller() const noexcept { return *m_poller; }
    bool isEdgeTriggered() const noexcept { return m_edgeTriggered; }

    /// Null unless the back end is io_uring.
    Ring* ring() const noexcept { return m_ring; }

    void setCurrent(bool current) noexcept override;
    Deadline nextDeadline() noexcept override;
    void wait(Deadline deadline) noexcept override { m_events = m_poller->wait(deadline); }
    void dispatch(Clock::time_point now) noexcept override;
    void tickle() noexcept override;

private:
    void drainTickles() noexcept;

    const uint32_t m_id;
    const bool m_edgeTriggered;
    Ring* const m_ring;
    IOManager& m_manager;
    Worker& m_worker;
    const std::unique_ptr<Poller> m_poller;
    std::span<const PollEvent> m_events;
    UniqueFd m_tickleReader;
    UniqueFd m_tickleWriter;
};

}  // namespace sylar::detail
