// select says only that a read or a write would not block. Callers need to tell data from a hang-up
// and an error, so one `poll` that does not wait then asks about the descriptors that select found.
#include <sys/select.h>

#include "sylar/io/poller/poll.h"
#include "sylar/log/logger.h"
#include "sylar/scheduler/worker.h"

namespace sylar::detail {
namespace {

class DescriptorSets {
public:
    void add(const pollfd& entry) noexcept {
        if (entry.events & kReadEvents) FD_SET(entry.fd, &m_reads);
        if (entry.events & kWriteEvents) FD_SET(entry.fd, &m_writes);
        if (entry.events & POLLPRI) FD_SET(entry.fd, &m_urgent);
        m_end = std::max(m_end, entry.fd + 1);
    }

    /// Leaves the ready descriptors in the sets. A failure, as for a closed one, leaves them all.
    void select(Deadline deadline) noexcept {
        const timespec timeout = ToTimespec(BoundedTimeout(deadline));
        pselect(m_end, &m_reads, &m_writes, &m_urgent, deadline.isNever() ? nullptr : &timeout,
                nullptr);
    }

    bool contains(int fd) const noexcept {
        return FD_ISSET(fd, &m_reads) || FD_ISSET(fd, &m_writes) || FD_ISSET(fd, &m_urgent);
    }

private:
    fd_set m_reads{};
    fd_set m_writes{};
    fd_set m_urgent{};
    int m_end = 0;
};

class SelectPoller final : public PollPoller {
public:
    SelectPoller() { m_found.reserve(FD_SETSIZE); }

    std::string_view name() const noexcept override { return "select"; }

    int arm(PollToken token, short events, bool probablyArmed) noexcept override {
        if (token.fd < FD_SETSIZE) return PollPoller::arm(token, events, probablyArmed);
        // In a task, because the caller holds a thread lock.
        if (t_worker && !std::exchange(m_hasRefused, true)) {
            t_worker->submitPinned(Task::Make([fd = token.fd] {
                SYLAR_LOG_ERROR(SystemLogger())
                    << "select cannot wait for descriptor " << fd << ": FD_SETSIZE is "
                    << FD_SETSIZE << ". Such waits fail with EMFILE; choose another poller";
            }));
        }
        return EMFILE;
    }

    std::span<const PollEvent> wait(Deadline deadline) noexcept override {
        DescriptorSets sets;
        bool mustLook = false;
        for (const pollfd& entry : interests()) {
            sets.add(entry);
            mustLook |= NeedsOnlyHangUp(entry.events);
        }
        sets.select(mustLook ? std::min<Deadline>(deadline, kLookInterval) : deadline);

        m_found.clear();
        for (const pollfd& entry : interests()) {
            if (sets.contains(entry.fd) || NeedsOnlyHangUp(entry.events)) m_found.push_back(entry);
        }
        if (!m_found.empty()) PollList(m_found, Deadline::Immediate());
        return report(m_found);
    }

private:
    std::vector<pollfd> m_found;
    bool m_hasRefused = false;
};

}  // namespace

std::unique_ptr<Poller> CreateSelectPoller() { return std::make_unique<SelectPoller>(); }

}  // namespace sylar::detail
