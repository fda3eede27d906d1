#pragma once

#include <functional>
#include <string_view>

#include "sylar/scheduler/scheduler.h"
#include "sylar/timer/timer.h"

namespace sylar {

namespace detail {
class Reactor;
}

/// A Scheduler whose fibers can wait for descriptors, with timers. Each worker has its own poller,
/// in which its idle fiber waits. It starts when constructed; its destructor waits for all tasks,
/// fibers, events and timers. Any thread may call any method.
class IOManager : public Scheduler, public TimerManager {
public:
    using ptr = std::shared_ptr<IOManager>;

    enum Event { NONE = 0x0, READ = 0x1, WRITE = 0x4 };

    /// Uses the back end that SYLAR_POLLER names, or else `iomanager.poller`. Throws
    /// `std::invalid_argument` for an unknown name, and `std::system_error` if a poller or a thread
    /// cannot be created.
    explicit IOManager(size_t threads = 1, bool useCaller = true, const std::string& name = "");
    ~IOManager() override;

    /// The IOManager that the calling thread works for, or null.
    static IOManager* GetThis() noexcept;

    /// Schedules `callback` once, when `fd` is ready for `event`, fails, hangs up or is closed. It
    /// runs on the worker that made the call, if a worker did, and holds no stack until then.
    /// Without a callback it schedules the calling fiber, which calls `Fiber::YieldToHold` next.
    /// Returns 0, or -1 with errno. Never parks.
    int addEvent(int fd, Event event, std::function<void()> callback = nullptr);

    /// Forgets what `addEvent` has for that event. Returns whether there was anything.
    bool delEvent(int fd, Event event);

    /// Runs what `addEvent` has for that event now, and fails calls that wait for it with
    /// ECANCELED. Returns whether there was anything.
    bool cancelEvent(int fd, Event event);
    bool cancelAll(int fd);

    /// Parks the caller until `fd` is ready for `event`, has failed or has hung up. Fails with
    /// `timed_out`, `cancelled`, or `closed` if the descriptor is or becomes closed. Throws
    /// `std::system_error` if the poller refuses the descriptor.
    Result<> waitEvent(int fd, Event event, Deadline deadline = Deadline::Never());

    /// The back end in use, such as "epoll".
    std::string_view pollerName() const noexcept;

private:
    friend class detail::Reactor;

    bool hasFutureWork() const noexcept override { return hasTimer(); }
    size_t shardForCaller() const noexcept override;
    void onEarlierTimer(size_t shard) noexcept override;
    void onLastTimerGone(size_t shard) noexcept override;

    std::vector<detail::Reactor*> m_reactors;  // By worker, which owns it.
};

}  // namespace sylar
