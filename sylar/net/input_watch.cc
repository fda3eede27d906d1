#include "sylar/net/input_watch.h"

#include "sylar/io/reactor.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {

bool InputWatch::watch(int fd) noexcept {
    FdContext& context = FdContext::Of(fd);
    m_fd = fd;
    m_waiter.reactor = t_reactor;
    m_waiter.events = POLLIN;
    m_waiter.fired = 0;
    m_waiter.waker = prepare("read", Interruptible::no);
    const bool knownEmpty = context.isDrainedOn(m_waiter.reactor->id());
    return context.enlist({fd, context.generation()}, m_waiter, !knownEmpty) == 0;
}

SYLAR_HOT void InputWatch::resume() noexcept {
    m_waiter.reactor->worker().submitPinned(Task::Make([this] {
        if (SYLAR_UNLIKELY(!m_waiter.fired)) FdContext::Of(m_fd).leave(m_fd, m_waiter);
        onInput();
    }));
}

}  // namespace sylar::detail
