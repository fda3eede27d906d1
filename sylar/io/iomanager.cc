#include "sylar/io/iomanager.h"

#include <fcntl.h>

#include "sylar/io/calls.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/hook_fault.h"
#include "sylar/io/reactor.h"
#include "sylar/io/user_memory.h"
#include "sylar/scheduler/worker.h"

namespace sylar {

using detail::FdContext;
using detail::t_reactor;

static_assert(IOManager::READ == POLLIN && IOManager::WRITE == POLLOUT);

IOManager::IOManager(size_t threads, bool useCaller, const std::string& name)
    : Scheduler(threads, useCaller, name), TimerManager(threads) {
    auto pollers = detail::Poller::Create(threads);
    detail::ReportHookFault();
    for (size_t index = 0; index < threads; ++index) {
        auto reactor =
            std::make_unique<detail::Reactor>(*this, worker(index), std::move(pollers[index]));
        m_reactors.push_back(reactor.get());
        setEventSource(index, std::move(reactor));
    }
    start();
}

IOManager::~IOManager() { stop(); }

IOManager* IOManager::GetThis() noexcept {
    if (SYLAR_LIKELY(t_reactor)) return &t_reactor->manager();
    return dynamic_cast<IOManager*>(Scheduler::GetThis());
}

int IOManager::addEvent(int fd, Event event, std::function<void()> callback) {
    if (event == NONE || (event & ~(READ | WRITE)) || (!callback && !detail::t_fiber)) {
        return detail::FailWith(EINVAL);
    }
    const bool onWorker = workerIndex() >= 0;
    // Only an edge-triggered poller shows the descriptor to the kernel as it is armed.
    const bool armsNow = onWorker && m_reactors.front()->isEdgeTriggered();
    FdContext& context = FdContext::Of(fd);
    const bool knownOpen = context.knownKind() != detail::FdKind::unknown;
    if (fd < 0 || (!armsNow && !knownOpen && fcntl(fd, F_GETFD) < 0)) {
        return detail::FailWith(EBADF);
    }
    if (!callback) {
        callback = [home = Scheduler::GetThis(), fiber = Fiber::GetThis()] {
            home->schedule(fiber);
        };
    }

    auto waiter = std::make_unique<detail::FdCallback>();
    waiter->reactor = m_reactors[onWorker ? workerIndex() : workerForOutsider().index()];
    waiter->events = static_cast<short>(event);
    waiter->role = detail::WaiterRole::callback;
    waiter->callback = std::move(callback);
    waiter->keepAlive.emplace(*this);

    if (!onWorker) {
        context.enlistFromAfar(fd, std::move(waiter));
        return 0;
    }
    const bool knownEmpty = event == READ && context.isDrainedOn(waiter->reactor->id());
    const int error = context.enlist({fd, context.generation()}, *waiter, !knownEmpty);
    if (error == 0) {
        std::ignore = waiter.release();
    } else if (error == EPERM) {
        schedule(std::move(waiter->callback), GetThreadId());
    } else {
        return detail::FailWith(error);
    }
    return 0;
}

bool IOManager::delEvent(int fd, Event event) {
    FdContext* context = FdContext::Find(fd);
    return context && context->dropCallbacks(fd, static_cast<short>(event), *this);
}

bool IOManager::cancelEvent(int fd, Event event) {
    return io::CancelWaits(fd, static_cast<short>(event));
}

bool IOManager::cancelAll(int fd) { return io::CancelWaits(fd); }

Result<> IOManager::waitEvent(int fd, Event event, Deadline deadline) {
    const ErrnoGuard keepErrno;
    if (io::Wait(fd, static_cast<short>(event), deadline) >= 0) return {};
    if (errno == ETIMEDOUT) return WaitError::timed_out;
    if (errno == ECANCELED) return WaitError::cancelled;
    if (errno == EBADF) return WaitError::closed;
    throw std::system_error(errno, std::generic_category(), "waiting for a descriptor");
}

std::string_view IOManager::pollerName() const noexcept {
    return m_reactors.front()->poller().name();
}

// Outsiders all use one shard, so that the timers of one thread fire in order.
size_t IOManager::shardForCaller() const noexcept {
    const int here = workerIndex();
    return here >= 0 ? here : workerCount() - 1;
}

void IOManager::onEarlierTimer(size_t shard) noexcept { worker(shard).wake(); }

void IOManager::onLastTimerGone(size_t /*shard*/) noexcept { reviewStop(); }

}  // namespace sylar
