// Internal. The base of the back ends that hand the kernel all their interests on every wait.
#pragma once

#include <vector>

#include "sylar/io/poller/poller.h"

namespace sylar::detail {

class ListPoller : public Poller {
public:
    int arm(PollToken token, short events, bool probablyArmed) noexcept override;
    void disarm(int fd) noexcept override;

protected:
    ListPoller() noexcept : Poller(Trigger::level) {}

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
