// For fan-out: one fiber sends to many sockets without waiting for the slowest.
//
//   const auto message = std::make_shared<const std::string>(text);
//   for (const SendQueue::ptr& member : members) member->push(message);
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "sylar/base/wait_queue.h"
#include "sylar/net/socket.h"

namespace sylar {

class Scheduler;

struct SendQueueOptions {
    enum class Overflow : uint8_t {
        /// `push` parks until there is room: the slowest client sets the pace.
        push_back,
        /// `push` resets the connection, and fails.
        drop_client,
    };

    /// The memory that the queue may hold, on top of the kernel's buffer. A message costs its
    /// capacity and 96 bytes. An empty queue takes a message of any size.
    size_t highWaterMark = 1024 * 1024;
    Overflow overflow = Overflow::push_back;
};

/// Messages that wait to be written to one stream socket, whole and in order. Any thread may push.
/// A fiber does the writing, on the worker that made the queue, and only while there is any to do.
/// Nobody else should write to the socket.
///
/// If a write fails, or makes no progress for the socket's send timeout, the queue closes and shuts
/// the socket down, so that its reader ends too.
class SendQueue {
public:
    using ptr = std::shared_ptr<SendQueue>;
    /// Shared, so that a broadcast is not copied for each client.
    using Message = std::shared_ptr<const std::string>;

    /// Throws `std::logic_error` unless it is called on a worker.
    explicit SendQueue(Socket::ptr socket, SendQueueOptions options = {});
    SendQueue(const SendQueue&) = delete;
    SendQueue& operator=(const SendQueue&) = delete;
    /// Calls `close`, and so may park.
    ~SendQueue();

    /// Adds a message. Fails with `closed`, or with `timed_out` or `cancelled` while it waits for
    /// room. With `drop_client` it waits at most for the writer to have a turn: a client is dropped
    /// only when the kernel takes no more.
    Result<> push(Message message, Deadline deadline = Deadline::Never());
    Result<> push(std::string message, Deadline deadline = Deadline::Never()) {
        return push(std::make_shared<const std::string>(std::move(message)), deadline);
    }

    /// Parks until the queue is empty. Fails with `closed` if messages were lost.
    Result<> flush(Deadline deadline = Deadline::Never());

    /// Refuses further messages and flushes. If that fails, the connection is reset.
    Result<> close(Deadline deadline = Deadline::Never());

    /// The bytes that have not been written yet.
    size_t backlog() const;

    /// Why messages were lost: ENOBUFS if the client was dropped, otherwise an errno, or 0.
    int error() const;

private:
    void write() noexcept;
    std::pair<size_t, bool> writeBatch(Spinlock::Lock& lock);
    void abort(int cause) noexcept;

    // Under m_lock.
    bool hasRoomFor(const Message& message) const noexcept;
    void account(ssize_t bytes) noexcept;
    void advance(size_t written) noexcept;
    Result<> awaitChange(Spinlock::Lock& lock, Deadline deadline,
                         Interruptible interruptible = Interruptible::yes);

    const Socket::ptr m_socket;
    const SendQueueOptions m_options;
    Scheduler* const m_scheduler;
    const int m_thread;

    mutable Spinlock m_lock;         // Guards the rest.
    std::deque<Message> m_messages;  // Only the writer removes any.
    size_t m_frontWritten = 0;
    size_t m_backlog = 0;
    size_t m_memory = 0;
    int m_error = 0;
    bool m_closed = false;
    bool m_writing = false;  // The writer is scheduled or running.
    bool m_stalled = false;  // It waits for the client to read.
    detail::WaitQueue m_waiters;
};

}  // namespace sylar
