// Internal. A supervisor's child process, and what it has said.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sylar/app/inheritance.h"
#include "sylar/base/deadline.h"

namespace sylar::detail {

/// Runs in a new child, with its end of the channel, and returns the child's exit status.
using ChildBody = std::function<int(int channel, const std::vector<SharedListener>& listeners)>;

class SupervisedChild {
public:
    enum class Role : uint8_t { starting, serving, leaving };

    /// Forks. The child is killed unless it is ready by `deadline`. Throws `std::system_error`.
    SupervisedChild(const ChildBody& body, const std::vector<SharedListener>& listeners,
                    Deadline deadline);

    pid_t pid() const noexcept { return m_pid; }
    Role role() const noexcept { return m_role; }
    /// Negative once the child has closed its end.
    int channel() const noexcept { return m_channel.get(); }
    Deadline deadline() const noexcept { return m_deadline; }
    /// How long ago it became ready, if it ever did.
    Clock::duration timeServed() const noexcept;

    /// The next notice that is not private, after taking note of those that are. Never blocks.
    std::optional<std::string> nextNotice();

    /// Makes it the one that serves, and returns the listeners that it has reported.
    std::vector<SharedListener> promote();

    /// Has it drain and end: `retire` because another takes over, `stop` because none does.
    void retire();
    void stop();

    void signal(int number) const noexcept;
    void killIfOverdue();

    /// Whether it has ended. Never blocks.
    bool reap();
    bool endedWell() const noexcept;
    /// Whether it failed because an inherited listener kept it from binding another.
    bool metOldListener() const noexcept { return m_metOldListener; }
    /// Its own words, or such as "process 12 was ended by signal 9 (Killed)".
    std::string describeEnd() const;

private:
    void expectEnd();

    pid_t m_pid = -1;
    UniqueFd m_channel;
    Role m_role = Role::starting;
    Deadline m_deadline;
    std::optional<Clock::time_point> m_readyAt;
    Clock::duration m_stopLimit;
    std::vector<SharedListener> m_listeners;
    std::string m_failure;
    bool m_metOldListener = false;
    bool m_ended = false;
    int m_status = 0;
};

}  // namespace sylar::detail
