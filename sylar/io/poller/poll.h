// Internal. The poll back end, on which the select and kqueue ones build.
#pragma once

#include <vector>

#include "sylar/io/poller/poller.h"

namespace sylar::detail {

constexpr short kReadEvents = POLLIN | POLLRDNORM;
constexpr short kWriteEvents = POLLOUT | POLLWRNORM;

/// Neither select nor kqueue can wait for such an interest. They have `poll` look this often.
constexpr bool NeedsOnlyHangUp(short events) noexcept {
    return !(events & (kReadEvents | kWriteEvents));
}
constexpr auto kLookInterval = std::chrono::milliseconds(10);

class PollPoller : public Poller {
public:
    PollPoller() noexcept : Poller(Trigger::level) {}

    std::string_view name() const noexcept override { return "poll"; }
    int arm(PollToken token, short events, bool probablyArmed) noexcept override;
    void disarm(int fd) noexcept override;
    std::span<const PollEvent> wait(Deadline deadline) noexcept override;

    bool empty() const noexcept { return m_armed == 0; }

protected:
    /// One entry for each armed descriptor, mostly with the newest first. They are the likeliest to
    /// be ready, and Linux's `poll` joins no more wait queues once it has found one that is.
    std::span<pollfd> interests() noexcept { return std::span(m_room).last(m_armed); }

    /// As `poll`. Whatever happens, it sets each entry's `revents`.
    static void PollList(std::span<pollfd> entries, Deadline deadline) noexcept;

    /// The events of those `entries` that `poll` has marked. They must all be armed.
    std::span<const PollEvent> report(std::span<const pollfd> entries) noexcept;

private:
    static constexpr uint32_t kUnarmed = UINT32_MAX;

    struct Place {
        uint32_t index = kUnarmed;  // In m_room, from its end.
        uint32_t generation = 0;
    };

    pollfd& interestAt(size_t index) noexcept { return m_room[m_room.size() - 1 - index]; }

    std::vector<pollfd> m_room;  // It fills from its end.
    size_t m_armed = 0;
    std::vector<Place> m_places;  // By descriptor.
    std::vector<PollEvent> m_events;
};

}  // namespace sylar::detail
