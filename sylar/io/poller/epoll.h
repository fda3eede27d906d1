// Internal. The epoll back end, on which the io_uring one builds.
#pragma once

#include <sys/epoll.h>

#include <array>

#include "sylar/base/unique_fd.h"
#include "sylar/io/poller/poller.h"

namespace sylar::detail {

class EpollPoller : public Poller {
public:
    EpollPoller();

    std::string_view name() const noexcept override { return "epoll"; }
    int arm(PollToken token, short events, bool probablyArmed) noexcept override;
    void disarm(int fd) noexcept override;
    std::span<const PollEvent> wait(Deadline deadline) noexcept override;

protected:
    /// Readable while there are events.
    int descriptor() const noexcept { return m_epoll.get(); }

    /// Sees to it that there is an event soon after `deadline`, or earlier.
    void wakeBy(Deadline deadline) noexcept;

private:
    static constexpr int kBatch = 1024;

    const UniqueFd m_epoll;
    UniqueFd m_alarm;
    Deadline m_alarmTime = Deadline::Never();  // Until its event has been taken.
    std::array<epoll_event, kBatch> m_raw{};
    std::array<PollEvent, kBatch> m_events{};
};

}  // namespace sylar::detail
