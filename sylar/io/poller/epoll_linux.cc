#include <sys/timerfd.h>

#include <bit>
#include <system_error>

#include "sylar/base/compiler.h"
#include "sylar/io/poller/epoll.h"

namespace sylar::detail {

static_assert(EPOLLIN == POLLIN && EPOLLOUT == POLLOUT && EPOLLPRI == POLLPRI &&
              EPOLLERR == POLLERR && EPOLLHUP == POLLHUP && EPOLLRDHUP == POLLRDHUP);

EpollPoller::EpollPoller() : Poller(Trigger::edge), m_epoll(epoll_create1(EPOLL_CLOEXEC)) {
    if (!m_epoll) throw std::system_error(errno, std::generic_category(), "epoll_create1");
    m_alarm.reset(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    const int error = m_alarm ? EpollPoller::arm({m_alarm.get(), 0}, POLLIN, false) : errno;
    if (error != 0) throw std::system_error(error, std::generic_category(), "creating a timerfd");
}

int EpollPoller::arm(PollToken token, short events, bool probablyArmed) noexcept {
    epoll_event wanted{static_cast<uint16_t>(events) | EPOLLET,
                       {.u64 = std::bit_cast<uint64_t>(token)}};
    const auto control = [&](bool armed) {
        return epoll_ctl(m_epoll.get(), armed ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, token.fd, &wanted);
    };
    if (control(probablyArmed) == 0) return 0;
    if (errno != ENOENT && errno != EEXIST) return errno;
    return control(!probablyArmed) == 0 ? 0 : errno;
}

void EpollPoller::disarm(int fd) noexcept { epoll_ctl(m_epoll.get(), EPOLL_CTL_DEL, fd, nullptr); }

SYLAR_HOT std::span<const PollEvent> EpollPoller::wait(Deadline deadline) noexcept {
    const bool sleeps = !deadline.isImmediate();
    if (sleeps) wakeBy(deadline);
    const int ready = epoll_wait(m_epoll.get(), m_raw.data(), kBatch, sleeps ? -1 : 0);
    size_t count = 0;
    for (const epoll_event& event : std::span(m_raw).first(std::max(ready, 0))) {
        const auto token = std::bit_cast<PollToken>(uint64_t{event.data.u64});
        if (SYLAR_UNLIKELY(token.fd == m_alarm.get())) {
            m_alarmTime = Deadline::Never();
        } else {
            m_events[count++] = {token, static_cast<short>(event.events)};
        }
    }
    return {m_events.data(), count};
}

// A timeout would have the kernel start and cancel a timer for every sleep, and deadlines nearly
// always move away. So the alarm stays set unless it is too late, and may ring for nothing.
void EpollPoller::wakeBy(Deadline deadline) noexcept {
    // What the kernel allows its own timeouts, so that neighbouring deadlines share a wake-up.
    constexpr std::chrono::microseconds kSlack(50);
    const Deadline latest = Deadline::After(deadline.when(), kSlack);
    if (SYLAR_LIKELY(!(latest < m_alarmTime))) return;
    const itimerspec once{{}, ToTimespec(latest.when().time_since_epoch())};
    timerfd_settime(m_alarm.get(), TFD_TIMER_ABSTIME, &once, nullptr);
    m_alarmTime = latest;
}

std::unique_ptr<Poller> CreateEpollPoller() { return std::make_unique<EpollPoller>(); }

}  // namespace sylar::detail
