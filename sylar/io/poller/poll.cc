#include "sylar/io/poller/poll.h"

#include <cerrno>
#include <new>

namespace sylar::detail {
namespace {

int PollUntil(std::span<pollfd> entries, Deadline deadline) noexcept {
#ifndef __APPLE__  // It has no ppoll.
    if (!deadline.isNever() && !deadline.isImmediate()) {
        const timespec timeout = ToTimespec(deadline.remaining());
        return ppoll(entries.data(), entries.size(), &timeout, nullptr);
    }
#endif
    return poll(entries.data(), entries.size(), TimeoutInMilliseconds(deadline));
}

}  // namespace

void PollPoller::PollList(std::span<pollfd> entries, Deadline deadline) noexcept {
    if (PollUntil(entries, deadline) >= 0) return;
    // The kernel refuses a list that is longer than RLIMIT_NOFILE, which may have been lowered.
    const bool refused = errno != EINTR;
    if (refused) PollUntil({}, std::min<Deadline>(deadline, std::chrono::milliseconds(1)));
    for (pollfd& entry : entries) {
        if (!refused || poll(&entry, 1, 0) <= 0) entry.revents = 0;
    }
}

int PollPoller::arm(PollToken token, short events, bool /*probablyArmed*/) noexcept try {
    if (token.fd < 0) return EBADF;
    if (token.fd >= std::ssize(m_places)) m_places.resize(static_cast<size_t>(token.fd) + 1);
    Place& place = m_places[token.fd];
    if (place.index == kUnarmed) {
        if (m_armed == m_room.size()) m_room.insert(m_room.begin(), m_armed + 1, pollfd{});
        place.index = m_armed++;
    }
    place.generation = token.generation;
    interestAt(place.index) = {token.fd, events, 0};
    return 0;
} catch (const std::bad_alloc&) {
    return ENOMEM;
}

void PollPoller::disarm(int fd) noexcept {
    if (static_cast<size_t>(fd) >= m_places.size() || m_places[fd].index == kUnarmed) return;
    const uint32_t index = m_places[fd].index;
    interestAt(index) = interestAt(--m_armed);
    m_places[interestAt(index).fd].index = index;
    m_places[fd].index = kUnarmed;
}

std::span<const PollEvent> PollPoller::wait(Deadline deadline) noexcept {
    PollList(interests(), deadline);
    return report(interests());
}

std::span<const PollEvent> PollPoller::report(std::span<const pollfd> entries) noexcept {
    m_events.clear();
    for (const pollfd& entry : entries) {
        if (entry.revents == 0) continue;
        m_events.push_back({{entry.fd, m_places[entry.fd].generation}, entry.revents});
    }
    return m_events;
}

std::unique_ptr<Poller> CreatePollPoller() { return std::make_unique<PollPoller>(); }

}  // namespace sylar::detail
