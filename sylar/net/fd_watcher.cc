#include "sylar/net/fd_watcher.h"

#include <sys/ioctl.h>

#include <stdexcept>

#include "sylar/base/wait_queue.h"
#include "sylar/io/calls.h"

namespace sylar {
namespace {

int WorkerForWatcher(const IOManager& manager) {
    if (manager.workerIndex() >= 0) return GetThreadId();
    static std::atomic<size_t> turn{0};
    const size_t worker = turn++ % manager.workerCount();
    return manager.threadIds()[manager.isWorkerAvailable(worker) ? worker : 1];
}

// The errno to report in place of `event`, or 0.
int FailureOf(int fd, IOManager::Event event) {
    pollfd entry{fd, 0, 0};
    io::Poll({&entry, 1}, Deadline::Immediate());
    if (entry.revents & POLLNVAL) return EBADF;
    const bool reading = event == IOManager::READ;
    if (!(entry.revents & (reading ? POLLERR : POLLERR | POLLHUP))) return 0;
    int unread = 0;
    if (reading && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0) return 0;
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
    return error != 0 ? error : EPIPE;
}

}  // namespace

// Shared with the events that are pending, and with the callbacks that are running. An enabled
// side always has exactly one of the two; `round` tells an event from before a disable.
class FdWatcher::State : public std::enable_shared_from_this<State> {
public:
    State(int fd, Callbacks callbacks, IOManager& manager)
        : m_fd(fd),
          m_manager(manager),
          m_thread(WorkerForWatcher(manager)),
          m_onError(std::move(callbacks.onError)),
          m_read{IOManager::READ, std::move(callbacks.onRead)},
          m_write{IOManager::WRITE, std::move(callbacks.onWrite)} {}

    void enable(IOManager::Event event) {
        Side& side = sideOf(event);
        if (!side.callback) throw std::invalid_argument("FdWatcher: the event has no callback");
        const Spinlock::Lock lock(m_lock);
        if (m_destroyed || std::exchange(side.enabled, true)) return;
        if (!side.runner) arm(side);
    }

    void disable(IOManager::Event event) {
        Side& side = sideOf(event);
        const Spinlock::Lock lock(m_lock);
        disarm(side);
    }

    bool isEnabled(IOManager::Event event) {
        const Side& side = sideOf(event);
        const Spinlock::Lock lock(m_lock);
        return side.enabled;
    }

    void destroy() {
        Spinlock::Lock lock(m_lock);
        m_destroyed = true;
        disarm(m_read);
        disarm(m_write);
        const auto runsElsewhere = [](const Side& side) {
            return side.runner && side.runner != &Parker::OfTask();
        };
        for (; runsElsewhere(m_read) || runsElsewhere(m_write); lock.lock()) {
            detail::Waiter waiter;
            m_destroyer.wait(waiter, lock, "watcher's callback", Deadline::Never(),
                             Interruptible::no);
        }
    }

private:
    struct Side {
        const IOManager::Event event;
        const std::function<void()> callback;
        bool enabled = false;
        bool armed = false;
        uint64_t round = 0;
        const Parker* runner = nullptr;
    };

    Side& sideOf(IOManager::Event event) {
        if (event == IOManager::READ) return m_read;
        if (event == IOManager::WRITE) return m_write;
        throw std::invalid_argument("FdWatcher: the event is neither READ nor WRITE");
    }

    // Under the lock. An event's callback runs on the worker that added it.
    void arm(Side& side) {
        const auto self = shared_from_this();
        const uint64_t round = side.round;
        if (GetThreadId() != m_thread) {
            const auto armThere = [self, &side, round] {
                const Spinlock::Lock lock(self->m_lock);
                if (side.round == round) self->arm(side);
            };
            return m_manager.schedule(armThere, m_thread);
        }
        const auto ready = [self, &side, round] { self->fire(side, round, 0); };
        side.armed = m_manager.addEvent(m_fd, side.event, ready) == 0;
        if (side.armed) return;
        m_manager.schedule([self, &side, round, error = errno] { self->fire(side, round, error); },
                           m_thread);
    }

    void disarm(Side& side) {
        side.enabled = false;
        ++side.round;
        if (std::exchange(side.armed, false)) m_manager.delEvent(m_fd, side.event);
    }

    void fire(Side& side, uint64_t round, int error) {
        Spinlock::Lock lock(m_lock);
        if (side.round != round) return;
        side.armed = false;
        side.runner = &Parker::OfTask();
        if (error == 0 && m_onError) error = FailureOf(m_fd, side.event);
        if (error != 0) {
            disarm(m_read);
            disarm(m_write);
        }
        lock.unlock();
        try {
            error != 0 && m_onError ? m_onError(error) : side.callback();
        } catch (...) {
            disable(side.event);
            leave(side);
            throw;
        }
        leave(side);
    }

    void leave(Side& side) {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        side.runner = nullptr;
        m_destroyer.claimAll(woken);
        if (side.enabled) arm(side);
    }

    const int m_fd;
    IOManager& m_manager;
    const int m_thread;
    const std::function<void(int)> m_onError;

    Spinlock m_lock;  // Guards the rest.
    Side m_read;
    Side m_write;
    bool m_destroyed = false;
    detail::WaitQueue m_destroyer;
};

FdWatcher::FdWatcher(int fd, Callbacks callbacks, IOManager* manager) {
    if (!manager) manager = IOManager::GetThis();
    if (!manager) throw std::logic_error("FdWatcher: the calling thread has no IOManager");
    m_state = std::make_shared<State>(fd, std::move(callbacks), *manager);
}

FdWatcher::~FdWatcher() { m_state->destroy(); }

void FdWatcher::enable(IOManager::Event event) { m_state->enable(event); }
void FdWatcher::disable(IOManager::Event event) { m_state->disable(event); }
bool FdWatcher::isEnabled(IOManager::Event event) const { return m_state->isEnabled(event); }

}  // namespace sylar
