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

    bool empty() const noexcept { return m_interests.empty(); }

protected:
    /// One entry for each armed descriptor, in no order.
    std::span<pollfd> interests() noexcept { return m_interests; }

    /// As `poll`. Whatever happens, it sets each entry's `revents`.
    static void PollList(std::span<pollfd> entries, Deadline deadline) noexcept;

    /// The events of those `entries` that `poll` has marked. They must all be armed.
    std::span<const PollEvent> report(std::span<const pollfd> entries) noexcept;

private:
    static constexpr uint32_t kUnarmed = UINT32_MAX;

    struct Place {
        uint32_t index = kUnarmed;  // In m_interests.
        uint32_t generation = 0;
    };

    std::vector<pollfd> m_interests;
    std::vector<Place> m_places;  // By descriptor.
    std::vector<PollEvent> m_events;
};

}  // namespace sylar::detail
