#include <sys/syscall.h>

#include <bit>
#include <system_error>

#include "sylar/io/poller/epoll.h"

namespace sylar::detail {

static_assert(EPOLLIN == POLLIN && EPOLLOUT == POLLOUT && EPOLLPRI == POLLPRI &&
              EPOLLERR == POLLERR && EPOLLHUP == POLLHUP && EPOLLRDHUP == POLLRDHUP);

EpollPoller::EpollPoller() : Poller(Trigger::edge), m_epoll(epoll_create1(EPOLL_CLOEXEC)) {
    if (!m_epoll) throw std::system_error(errno, std::generic_category(), "epoll_create1");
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

std::span<const PollEvent> EpollPoller::wait(Deadline deadline) noexcept {
    const size_t count = std::max(collect(deadline), 0);
    for (size_t i = 0; i < count; ++i) {
        const uint64_t token = m_raw[i].data.u64;
        m_events[i] = {std::bit_cast<PollToken>(token), static_cast<short>(m_raw[i].events)};
    }
    return {m_events.data(), count};
}

int EpollPoller::collect(Deadline deadline) noexcept {
    if (m_hasFineTimeouts && !deadline.isNever() && !deadline.isImmediate()) {
        const timespec timeout = ToTimespec(deadline.remaining());
        const long count =
            syscall(SYS_epoll_pwait2, m_epoll.get(), m_raw.data(), kBatch, &timeout, nullptr, 0);
        if (count >= 0 || errno == EINTR) return static_cast<int>(count);
        m_hasFineTimeouts = false;  // Before Linux 5.11, or forbidden.
    }
    return epoll_wait(m_epoll.get(), m_raw.data(), kBatch, TimeoutInMilliseconds(deadline));
}

std::unique_ptr<Poller> CreateEpollPoller() { return std::make_unique<EpollPoller>(); }

}  // namespace sylar::detail
