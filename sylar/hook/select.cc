// select and pselect.
#include <sys/select.h>
#include <sys/time.h>

#include <array>
#include <cstdio>
#include <memory>
#include <vector>

#include "sylar/base/errno_guard.h"
#include "sylar/hook/gate.h"
#include "sylar/hook/polling.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// The kernel looks at no more of a set than its table of descriptors is long, and programs that
/// pass their descriptor limit together with a plain fd_set rely on it.
int ClampToDescriptorTable(int count) noexcept {
    static std::atomic<int> known{FD_SETSIZE};  // The table only grows.
    if (count <= known) return count;
    const ErrnoGuard keepErrno;
    const std::unique_ptr<FILE, int (*)(FILE*)> status(std::fopen("/proc/self/status", "re"),
                                                       fclose);
    int size = count;
    for (char line[256]; status && std::fgets(line, sizeof line, status.get());) {
        if (std::sscanf(line, "FDSize: %d", &size) == 1) known = std::max(size, FD_SETSIZE);
    }
    return std::min(count, size);
}

constexpr size_t WordsOfSet(size_t count) noexcept { return (count + NFDBITS - 1) / NFDBITS; }

/// One call to select. The caller's sets change only when it succeeds.
class Selection {
public:
    Selection(int count, std::array<fd_set*, 3> sets)
        : m_count(count),
          m_words(WordsOfSet(m_count)),
          m_sets(sets),
          m_found(m_words * sets.size()) {}

    int run(Deadline deadline, const sigset_t* mask) {
        Fiber::SpendBudget();
        int ready = look(deadline.isImmediate() ? mask : nullptr);
        std::vector<pollfd> entries;
        Deadline limit = deadline;
        for (const Backoff backoff; ready == 0 && !deadline.expired();) {
            if (entries.empty()) entries = interests();
            if (AwaitWithMask(entries, limit, mask) < 0) return -1;
            for (pollfd& entry : entries) {
                if (entry.revents & POLLNVAL) return FailWith(EBADF);
                // poll cannot be told to ignore a hang-up, which select does outside its read set.
                if (entry.revents && !(entry.revents & entry.events)) {
                    entry.fd = -1;
                    limit = Deadline::Immediate();
                }
            }
            if (limit != deadline) limit = backoff.next(deadline);
            ready = look(nullptr);
        }
        for (size_t set = 0; ready >= 0 && set < m_sets.size(); ++set) {
            if (m_sets[set]) std::copy_n(found(set), m_words, wanted(set));
        }
        return ready;
    }

private:
    fd_mask* wanted(size_t set) const noexcept { return reinterpret_cast<fd_mask*>(m_sets[set]); }
    fd_mask* found(size_t set) noexcept { return m_found.data() + set * m_words; }

    int look(const sigset_t* mask) noexcept {
        std::array<fd_set*, 3> copies{};
        for (size_t set = 0; set < m_sets.size(); ++set) {
            if (!m_sets[set]) continue;
            std::copy_n(wanted(set), m_words, found(set));
            copies[set] = reinterpret_cast<fd_set*>(found(set));
        }
        for (const int callersErrno = errno;; errno = callersErrno) {
            const int ready =
                SYLAR_LIBC(pselect)(m_count, copies[0], copies[1], copies[2], &kNoTime, mask);
            if (ready >= 0 || errno != EINTR || mask) return ready;
        }
    }

    std::vector<pollfd> interests() const {
        constexpr short kEvents[] = {POLLIN | POLLRDNORM | POLLRDBAND,
                                     POLLOUT | POLLWRNORM | POLLWRBAND, POLLPRI};
        std::vector<pollfd> entries;
        for (int fd = 0; fd < m_count; ++fd) {
            short events = 0;
            for (size_t set = 0; set < m_sets.size(); ++set) {
                if (m_sets[set] && wanted(set)[fd / NFDBITS] >> (fd % NFDBITS) & 1) {
                    events |= kEvents[set];
                }
            }
            if (events) entries.push_back({fd, events, 0});
        }
        return entries;
    }

    const int m_count;
    const size_t m_words;
    const std::array<fd_set*, 3> m_sets;
    std::vector<fd_mask> m_found;
};

int Select(int count, std::array<fd_set*, 3> sets, Deadline deadline, const sigset_t* mask) {
    if (count < 0) return FailWith(EINVAL);
    count = ClampToDescriptorTable(count);
    for (const fd_set* set : sets) {
        if (set && !IsReadable(set, WordsOfSet(count) * sizeof(fd_mask))) return FailWith(EFAULT);
    }
    try {
        return Selection(count, sets).run(deadline, mask);
    } catch (const std::bad_alloc&) {
        return FailWith(ENOMEM);
    }
}

}  // namespace

extern "C" {

int select(int count, fd_set* reads, fd_set* writes, fd_set* urgent, timeval* timeout) {
    const bool validTime =
        !timeout || (IsPlausible(timeout) && timeout->tv_sec >= 0 && timeout->tv_usec >= 0);
    if (!ParksForEvents() || !validTime) {
        return SYLAR_LIBC(select)(count, reads, writes, urgent, timeout);
    }
    if (!timeout) return Select(count, {reads, writes, urgent}, Deadline::Never(), nullptr);

    using Seconds = std::chrono::duration<long double>;
    const Deadline deadline = Deadline::FromTimeout(Seconds(timeout->tv_sec) +
                                                    std::chrono::microseconds(timeout->tv_usec));
    const int ready = Select(count, {reads, writes, urgent}, deadline, nullptr);
    const timespec left = ToTimespec(deadline.remaining());
    TIMESPEC_TO_TIMEVAL(timeout, &left);
    return ready;
}

int pselect(int count, fd_set* reads, fd_set* writes, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
    if (!ParksForEvents() || !IsValidWait(timeout, mask)) {
        return SYLAR_LIBC(pselect)(count, reads, writes, urgent, timeout, mask);
    }
    return Select(count, {reads, writes, urgent}, DeadlineAfter(timeout), mask);
}

}  // extern "C"
