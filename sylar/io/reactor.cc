#include "sylar/io/reactor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>

#include <system_error>

#include "sylar/base/system_calls.h"
#include "sylar/io/fd_context.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {

SYLAR_THREAD_LOCAL Reactor* t_reactor = nullptr;

namespace {

std::atomic<uint32_t> g_lastReactorId{0};

[[maybe_unused]] const int kForgetReactorInChild =
    pthread_atfork(nullptr, nullptr, [] { t_reactor = nullptr; });

}  // namespace

Reactor::Reactor(IOManager& manager, Worker& worker, std::unique_ptr<Poller> poller)
    : m_id(++g_lastReactorId),
      m_edgeTriggered(poller->trigger() == Poller::Trigger::edge),
      m_ring(poller->ring()),
      m_manager(manager),
      m_worker(worker),
      m_poller(std::move(poller)) {
    int ends[2];
    if (OpenPipe(ends, O_NONBLOCK) != 0) {
        throw std::system_error(errno, std::generic_category(), "creating a tickle pipe");
    }
    m_tickleReader.reset(ends[0]);
    m_tickleWriter.reset(ends[1]);
    if (const int error = m_poller->arm({ends[0], 0}, POLLIN, false)) {
        throw std::system_error(error, std::generic_category(),
                                fmt::format("{} cannot watch descriptor {}, the tickle pipe",
                                            m_poller->name(), ends[0]));
    }
}

void Reactor::setCurrent(bool current) noexcept {
    t_reactor = current ? this : nullptr;
    if (current && m_ring) m_ring->moveToThisThread();
}

SYLAR_HOT Deadline Reactor::nextDeadline() noexcept {
    return m_manager.nextTimer(m_worker.index());
}

SYLAR_HOT void Reactor::dispatch(Clock::time_point now) noexcept {
    if (m_ring) m_ring->reap();
    // Each event leads from a table entry to a waiter to a fiber, all of them cold.
    constexpr size_t kLookAhead = 3;
    const std::span<const PollEvent> events = std::exchange(m_events, {});
    for (size_t i = 0; i < events.size(); ++i) {
        const auto ahead = [&](size_t steps) -> const FdContext& {
            return FdContext::Of(
                events[std::min(i + steps * kLookAhead, events.size() - 1)].token.fd);
        };
        __builtin_prefetch(&ahead(2));
        ahead(1).prefetchWaiter();

        const PollEvent& event = events[i];
        if (event.token.fd == m_tickleReader.get()) {
            drainTickles();
        } else {
            FdContext::Of(event.token.fd).deliver(*this, event);
        }
    }
    while (Timer::ptr due = m_manager.takeDueTimer(m_worker.index(), now)) {
        m_worker.submit(Task::Make([due = std::move(due)] { IOManager::RunTimer(*due); }));
    }
}

void Reactor::drainTickles() noexcept {
    char bytes[64];
    while (read(m_tickleReader.get(), bytes, sizeof bytes) == sizeof bytes) {
    }
}

void Reactor::tickle() noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    [[maybe_unused]] const ssize_t written = write(m_tickleWriter.get(), "", 1);
}

}  // namespace sylar::detail
