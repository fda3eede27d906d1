// Internal. The contract of a back end. Each worker has its own poller and is its only caller.
//
// Events are poll(2)'s bits. Errors and hang-ups are reported whether asked for or not.
//
// An edge-triggered poller reports a descriptor's state once when it is armed, and then each time
// that something new happens to it. It is armed once and stays so, and forgets a descriptor by
// itself when that is closed. A level-triggered poller may report a ready descriptor on every
// wait; it is told after each event and each departure what its waiters now want.
#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sylar/base/deadline.h"

namespace sylar::detail {

#ifdef POLLRDHUP
constexpr short kPeerClosed = POLLRDHUP;
#else
constexpr short kPeerClosed = 0;
#endif

/// Names one use of a descriptor number, so that a late event cannot reach the next use.
struct PollToken {
    int fd;
    uint32_t generation;
};

struct PollEvent {
    PollToken token;
    short events;
};

class Ring;

class Poller {
public:
    enum class Trigger : bool { level, edge };

    /// `count` pollers of the back end that the configuration asks for. Throws
    /// `std::invalid_argument` for a name that this build does not have, and `std::system_error`.
    static std::vector<std::unique_ptr<Poller>> Create(size_t count);

    virtual ~Poller() = default;

    virtual std::string_view name() const noexcept = 0;
    Trigger trigger() const noexcept { return m_trigger; }

    /// Replaces the interest in a descriptor. `probablyArmed` is a hint that there was one. Returns
    /// 0 or an errno; EPERM means that the descriptor cannot be waited for and is always ready.
    virtual int arm(PollToken token, short events, bool probablyArmed) noexcept = 0;

    /// Drops the interest in a descriptor, if there is one. It may have been closed.
    virtual void disarm(int fd) noexcept = 0;

    /// Blocks until there are events or `deadline` has passed, and may return early. The result
    /// lasts until the next wait.
    virtual std::span<const PollEvent> wait(Deadline deadline) noexcept = 0;

    /// Null unless the back end also carries out whole operations.
    virtual Ring* ring() noexcept { return nullptr; }

protected:
    explicit Poller(Trigger trigger) noexcept : m_trigger(trigger) {}

private:
    const Trigger m_trigger;
};

/// The time left, cut to what every system call accepts.
inline Clock::duration BoundedTimeout(Deadline deadline) noexcept {
    return std::min<Clock::duration>(deadline.remaining(), std::chrono::hours(24));
}

/// A deadline as the timeout of `poll`, rounded up.
inline int TimeoutInMilliseconds(Deadline deadline) noexcept {
    if (deadline.isNever()) return -1;
    if (deadline.isImmediate()) return 0;
    const auto left = BoundedTimeout(deadline);
    return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

std::unique_ptr<Poller> CreateEpollPoller();
std::unique_ptr<Poller> CreateUringPoller();
std::unique_ptr<Poller> CreatePollPoller();
std::unique_ptr<Poller> CreateSelectPoller();
std::unique_ptr<Poller> CreateKqueuePoller();

}  // namespace sylar::detail
