// The kqueue back end. A filter is registered for one event, and the changes of a turn go to the
// kernel in the call that waits, so a request costs no system call of its own for arming.
#include <fcntl.h>
#include <sys/event.h>

#include <system_error>

#include "sylar/base/unique_fd.h"
#include "sylar/io/poller/poll.h"

namespace sylar::detail {
namespace {

struct KqueueFilter {
    short id;
    short events;
};

constexpr KqueueFilter kKqueueFilters[] = {{EVFILT_READ, kReadEvents},
                                           {EVFILT_WRITE, kWriteEvents}};

class KqueuePoller final : public Poller {
public:
    KqueuePoller() : Poller(Trigger::level), m_queue(kqueue()) {
        if (!m_queue) throw std::system_error(errno, std::generic_category(), "kqueue");
        fcntl(m_queue.get(), F_SETFD, FD_CLOEXEC);
    }

    std::string_view name() const noexcept override { return "kqueue"; }

    int arm(PollToken token, short events, bool /*probablyArmed*/) noexcept override try {
        if (token.fd < 0) return EBADF;
        if (token.fd >= std::ssize(m_interests)) {
            m_interests.resize(static_cast<size_t>(token.fd) + 1);
            m_changed.reserve(m_interests.capacity());
        }
        Interest& interest = change(token.fd);
        interest.mayBeGone |=
            std::exchange(interest.generation, token.generation) != token.generation;
        interest.wanted = events;
        // No filter reports urgent data, or a hang-up alone.
        if (NeedsOnlyHangUp(events) || events & POLLPRI) return m_others.arm(token, events, false);
        m_others.disarm(token.fd);
        return 0;
    } catch (const std::bad_alloc&) {
        return ENOMEM;
    }

    void disarm(int fd) noexcept override {
        if (static_cast<size_t>(fd) >= m_interests.size()) return;
        Interest& interest = change(fd);
        interest.wanted = 0;
        interest.mayBeGone = true;
        m_others.disarm(fd);
    }

    std::span<const PollEvent> wait(Deadline deadline) noexcept override {
        m_events.clear();
        if (!m_others.empty()) {
            const auto found = m_others.wait(Deadline::Immediate());
            m_events.assign(found.begin(), found.end());
            deadline =
                found.empty() ? std::min<Deadline>(deadline, kLookInterval) : Deadline::Immediate();
        }
        listChanges();
        // With room for each change's error, the kernel goes on to the next change.
        m_results.resize(std::max(m_results.size(), m_changes.size() + kBatch));
        const timespec timeout = ToTimespec(BoundedTimeout(deadline));
        const int count = kevent(
            m_queue.get(), m_changes.data(), static_cast<int>(m_changes.size()), m_results.data(),
            static_cast<int>(m_results.size()), deadline.isNever() ? nullptr : &timeout);
        for (int i = 0; i < count; ++i) interpret(m_results[i]);
        return m_events;
    }

private:
    static constexpr size_t kBatch = 1024;

    struct Interest {
        uint32_t generation = 0;
        short wanted = 0;
        short registered = 0;    // The events of the filters that the kernel has been given.
        bool mayBeGone = false;  // A close may have removed them since.
        bool isChanged = false;
    };

    Interest& change(int fd) noexcept {
        Interest& interest = m_interests[fd];
        if (!std::exchange(interest.isChanged, true)) m_changed.push_back(fd);
        return interest;
    }

    void listChanges() noexcept {
        m_changes.clear();
        for (const int fd : m_changed) {
            Interest& interest = m_interests[fd];
            for (const KqueueFilter& filter : kKqueueFilters) update(fd, interest, filter);
            interest.isChanged = interest.mayBeGone = false;
        }
        m_changed.clear();
    }

    // Only an addition has user data, which tells its error from a removal's.
    void update(int fd, Interest& interest, const KqueueFilter& filter) noexcept {
        const bool wanted = interest.wanted & filter.events;
        if (interest.registered & filter.events) {
            if (wanted && !interest.mayBeGone) return;
            struct kevent& removal = m_changes.emplace_back();
            EV_SET(&removal, fd, filter.id, EV_DELETE, 0, 0, nullptr);
            interest.registered &= ~filter.events;
        }
        if (!wanted) return;
        struct kevent& addition = m_changes.emplace_back();
        EV_SET(&addition, fd, filter.id, EV_ADD | EV_ONESHOT, 0, 0, this);
        interest.registered |= filter.events;
    }

    void interpret(const struct kevent& result) noexcept {
        if (!result.udata) return;
        const int fd = static_cast<int>(result.ident);
        const short events = result.filter == EVFILT_READ ? kReadEvents : kWriteEvents;
        Interest& interest = m_interests[fd];
        interest.registered &= ~events;
        const PollToken token{fd, interest.generation};
        // It is closed, or of a kind that kqueue refuses. poll knows about either.
        if (result.flags & EV_ERROR && m_others.arm(token, interest.wanted, false) == 0) return;

        change(fd);
        // One flag stands for a half-close, a hang-up and an error.
        pollfd exact{fd, interest.wanted, 0};
        if (result.flags & EV_EOF) poll(&exact, 1, 0);
        if (!(exact.revents & POLLERR)) exact.revents |= events;
        m_events.push_back({token, exact.revents});
    }

    const UniqueFd m_queue;
    std::vector<Interest> m_interests;  // By descriptor.
    std::vector<int> m_changed;
    std::vector<struct kevent> m_changes;
    std::vector<struct kevent> m_results;
    std::vector<PollEvent> m_events;
    PollPoller m_others;  // Interests that need more than the filters.
};

}  // namespace

std::unique_ptr<Poller> CreateKqueuePoller() { return std::make_unique<KqueuePoller>(); }

}  // namespace sylar::detail
