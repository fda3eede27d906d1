// The io_uring back end. Whole operations go through the ring. For readiness, the ring polls one
// epoll set: a poll request for each descriptor would be no faster, and would keep the file open
// after `close`, with its port bound and its peer waiting.
#include <optional>
#include <system_error>

#include "sylar/io/poller/epoll.h"
#include "sylar/io/poller/ring.h"
#include "sylar/io/poller/uring_queues.h"

namespace sylar::detail {
namespace {

// A completion's user data is one of these, or the address of an Operation.
constexpr uint64_t kCancellationTag = 0;
constexpr uint64_t kEpollTag = 1;

void Describe(io_uring_sqe* entry, const Request& request) noexcept {
    using enum Request::Kind;
    const int fd = request.fd;
    void* const data = const_cast<void*>(request.data);
    const auto size = static_cast<unsigned>(std::min(request.size, Request::kLargest));
    switch (request.kind) {
        case receive:
            return io_uring_prep_recv(entry, fd, data, size, request.flags);
        case receive_message:
            return io_uring_prep_recvmsg(entry, fd, static_cast<msghdr*>(data), request.flags);
        case receive_ahead:
            io_uring_prep_recv_multishot(entry, fd, nullptr, 0, 0);
            entry->flags |= IOSQE_BUFFER_SELECT;
            entry->buf_group = UringQueues::kBufferGroup;
            return;
        case send:
            return io_uring_prep_send(entry, fd, data, size, request.flags);
        case send_message:
            return io_uring_prep_sendmsg(entry, fd, static_cast<msghdr*>(data), request.flags);
        case send_zero_copy:
            return io_uring_prep_send_zc(entry, fd, data, size, request.flags, 0);
        case read:
            return io_uring_prep_read(entry, fd, data, size, request.offset);
        case write:
            return io_uring_prep_write(entry, fd, data, size, request.offset);
        case sync:
            return io_uring_prep_fsync(entry, fd, 0);
        case sync_data:
            return io_uring_prep_fsync(entry, fd, IORING_FSYNC_DATASYNC);
    }
}

class UringPoller final : public EpollPoller, private Ring {
public:
    std::string_view name() const noexcept override { return "io_uring"; }
    Ring* ring() noexcept override { return this; }

    std::span<const PollEvent> wait(Deadline deadline) noexcept override {
        if (m_operations == 0) {
            const auto events = EpollPoller::wait(deadline);
            noteTurn(deadline, events.size());
            return events;
        }
        // With no room in the queue, something is missing that would have ended the wait.
        const bool complete = queueCancellations() && watchEpoll();
        const bool sleeps = complete && !deadline.isImmediate();
        if (sleeps) wakeBy(deadline);
        m_queues->submitAndCollect(sleeps);
        m_holdsSends = false;

        const unsigned count = m_queues->completions();
        bool hasEvents = !complete;
        for (unsigned i = 0; i < count; ++i) hasEvents |= inspect(m_queues->completion(i));
        std::span<const PollEvent> events;
        if (hasEvents) events = EpollPoller::wait(Deadline::Immediate());
        noteTurn(deadline, count + events.size() - (hasEvents && complete));
        return events;
    }

private:
    bool start(const Request& request, Operation& operation) noexcept override {
        using enum Request::Kind;
        if (!m_queues) return false;
        if (request.kind == receive_ahead && !m_queues->provideBuffers()) return false;
        io_uring_sqe* entry = m_queues->nextEntry();
        if (!entry) return false;
        Describe(entry, request);
        io_uring_sqe_set_data(entry, &operation);
        m_holdsSends |=
            request.kind == send || request.kind == send_message || request.kind == send_zero_copy;
        ++m_operations;
        return true;
    }

    void cancel(Operation& operation) noexcept override {
        if (!operation.linked()) m_toCancel.pushBack(operation);
    }

    void moveToThisThread() noexcept override try {
        if (m_queues && !m_queues->belongsToAnotherThread()) return;
        m_watchesEpoll = false;
        m_queues.emplace();
    } catch (const std::system_error&) {
        // With no ring, every call waits for readiness.
    }

    void reap() noexcept override {
        const unsigned count = m_queues ? m_queues->completions() : 0;
        for (unsigned i = 0; i < count; ++i) deliver(m_queues->completion(i));
        if (count > 0) m_queues->takeCompletions(count);
    }

    void submit() noexcept override {
        m_queues->submit();
        m_holdsSends = false;
    }

    // A worker that has other work takes long over a turn, which is worth it only for a crowd.
    void noteTurn(Deadline deadline, size_t wakeUps) noexcept {
        constexpr size_t kCrowd = 16;
        m_turnHasCompany = wakeUps >= (deadline.isImmediate() ? kCrowd : 2);
    }

    /// Whether it says that epoll has events. Otherwise it leads to a stack that has gone cold.
    static bool inspect(const io_uring_cqe& entry) noexcept {
        __builtin_prefetch(io_uring_cqe_get_data(&entry));
        return entry.user_data == kEpollTag;
    }

    void deliver(const io_uring_cqe& entry) noexcept {
        if (entry.user_data == kEpollTag) m_watchesEpoll = false;
        if (entry.user_data == kCancellationTag && entry.res == -ENOENT) cancelAgain();
        if (entry.user_data <= kEpollTag) return;
        auto& operation = *static_cast<Operation*>(io_uring_cqe_get_data(&entry));
        const bool isLast = !(entry.flags & IORING_CQE_F_MORE);
        if (isLast) {
            --m_operations;
            if (operation.linked()) {
                (std::exchange(operation.cancellationSent, false) ? m_cancelled : m_toCancel)
                    .remove(operation);
            }
        }
        const bool hasBuffer = entry.flags & IORING_CQE_F_BUFFER;
        const auto id = static_cast<uint16_t>(entry.flags >> IORING_CQE_BUFFER_SHIFT);
        operation.complete({entry.res, isLast, hasBuffer ? m_queues->buffer(id) : nullptr});
        if (hasBuffer) m_queues->returnBuffer(id);
    }

    // The kernel takes entries in order, so none of these can hit a later user of the address.
    bool queueCancellations() noexcept {
        while (!m_toCancel.empty()) {
            io_uring_sqe* entry = m_queues->nextEntry();
            if (!entry) return false;
            Operation& operation = *m_toCancel.popFront();
            operation.cancellationSent = true;
            m_cancelled.pushBack(operation);
            io_uring_prep_cancel(entry, &operation, 0);
            entry->user_data = kCancellationTag;
        }
        return true;
    }

    // The kernel does not find a request that is between two tries, and that may then wait on.
    void cancelAgain() noexcept {
        while (Operation* operation = m_cancelled.popFront()) {
            operation->cancellationSent = false;
            m_toCancel.pushBack(*operation);
        }
    }

    bool watchEpoll() noexcept {
        if (m_watchesEpoll) return true;
        io_uring_sqe* entry = m_queues->nextEntry();
        if (!entry) return false;
        io_uring_prep_poll_add(entry, descriptor(), POLLIN);
        entry->user_data = kEpollTag;
        return m_watchesEpoll = true;
    }

    std::optional<UringQueues> m_queues{std::in_place};
    size_t m_operations = 0;  // Started, and short of their last completion.
    bool m_watchesEpoll = false;
    List<Operation> m_toCancel;
    List<Operation> m_cancelled;  // And short of their last completion.
};

}  // namespace

std::unique_ptr<Poller> CreateUringPoller() { return std::make_unique<UringPoller>(); }

}  // namespace sylar::detail
