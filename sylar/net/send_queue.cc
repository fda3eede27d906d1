#include "sylar/net/send_queue.h"

#include <array>
#include <stdexcept>

#include "sylar/net/socket_use.h"
#include "sylar/scheduler/scheduler.h"

namespace sylar {
namespace {

constexpr size_t kBatchMessages = 64;
constexpr size_t kBatchBytes = 64 * 1024;

// A message's memory is held until its last byte has been written.
size_t MemoryOf(const SendQueue::Message& message) {
    constexpr size_t kOverhead = 96;
    return message->capacity() + kOverhead;
}

}  // namespace

SendQueue::SendQueue(Socket::ptr socket, SendQueueOptions options)
    : m_socket(std::move(socket)),
      m_options(options),
      m_scheduler(Scheduler::GetThis()),
      m_thread(GetThreadId()) {
    if (!m_scheduler) throw std::logic_error("a SendQueue must be made on a worker");
}

SendQueue::~SendQueue() {
    close();
    m_waiters.awaitLeavers(m_lock);
}

bool SendQueue::hasRoomFor(const Message& message) const noexcept {
    return m_messages.empty() || m_memory + MemoryOf(message) <= m_options.highWaterMark;
}

void SendQueue::account(ssize_t bytes) noexcept {
    m_backlog += bytes;
    if (m_socket->m_counters) m_socket->m_counters->sendBacklog += bytes;
}

Result<> SendQueue::awaitChange(Spinlock::Lock& lock, Deadline deadline,
                                Interruptible interruptible) {
    detail::Waiter waiter;
    const Result<> result = m_waiters.wait(waiter, lock, "send queue", deadline, interruptible);
    lock.lock();
    return result;
}

Result<> SendQueue::push(Message message, Deadline deadline) {
    Spinlock::Lock lock(m_lock);
    while (!m_closed && !hasRoomFor(message)) {
        if (m_stalled && m_options.overflow == SendQueueOptions::Overflow::drop_client) {
            m_closed = true;
            lock.unlock();
            if (m_socket->m_counters) ++m_socket->m_counters->slowClientDrops;
            abort(ENOBUFS);
            return WaitError::closed;
        }
        if (const Result<> waited = awaitChange(lock, deadline); !waited) return waited;
    }
    if (m_closed) return WaitError::closed;
    if (message->empty()) return {};
    m_messages.push_back(std::move(message));
    m_memory += MemoryOf(m_messages.back());
    account(std::ssize(*m_messages.back()));
    if (std::exchange(m_writing, true)) return {};
    lock.unlock();
    m_scheduler->schedule([this] { write(); }, m_thread);
    return {};
}

Result<> SendQueue::flush(Deadline deadline) {
    Spinlock::Lock lock(m_lock);
    while (m_writing && m_error == 0) {
        if (const Result<> waited = awaitChange(lock, deadline); !waited) return waited;
    }
    return m_error == 0 ? Result<>() : WaitError::closed;
}

Result<> SendQueue::close(Deadline deadline) {
    {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        m_closed = true;
        m_waiters.claimAll(woken);
    }
    const Result<> flushed = flush(deadline);
    if (!flushed) abort(ToErrno(flushed.error()));
    // The writer points to this queue, and its socket has been shut down if it is still there.
    Spinlock::Lock lock(m_lock);
    while (m_writing) awaitChange(lock, Deadline::Never(), Interruptible::no);
    return flushed;
}

size_t SendQueue::backlog() const {
    const Spinlock::Lock lock(m_lock);
    return m_backlog;
}

int SendQueue::error() const {
    const Spinlock::Lock lock(m_lock);
    return m_error;
}

void SendQueue::abort(int cause) noexcept {
    {
        detail::WakeList woken;
        const Spinlock::Lock lock(m_lock);
        if (m_error != 0) return;
        m_error = cause;
        m_closed = true;
        m_waiters.claimAll(woken);
    }
    // A reset frees the kernel's buffer, which a close would go on trying to deliver.
    m_socket->setOption(SOL_SOCKET, SO_LINGER, linger{1, 0});
    m_socket->shutdown();
}

void SendQueue::advance(size_t written) noexcept {
    account(-static_cast<ssize_t>(written));
    m_frontWritten += written;
    while (!m_messages.empty() && m_frontWritten >= m_messages.front()->size()) {
        m_frontWritten -= m_messages.front()->size();
        m_memory -= MemoryOf(m_messages.front());
        m_messages.pop_front();
    }
}

// Writes from the front of the queue. Returns the count, and whether that is all that it tried.
std::pair<size_t, bool> SendQueue::writeBatch(Spinlock::Lock& lock) {
    std::array<iovec, kBatchMessages> parts;
    size_t count = 0;
    size_t size = 0;
    for (const Message& message : m_messages) {
        const std::string_view rest =
            std::string_view(*message).substr(count == 0 ? m_frontWritten : 0, kBatchBytes - size);
        parts[count++] = {const_cast<char*>(rest.data()), rest.size()};
        size += rest.size();
        if (count == parts.size() || size == kBatchBytes) break;
    }
    const bool waits = m_stalled;
    lock.unlock();
    const ssize_t written = m_socket->send(parts.data(), count, waits ? 0 : MSG_DONTWAIT);
    if (written < 0 && errno != EAGAIN) abort(errno);
    return {std::max<ssize_t>(written, 0), written == static_cast<ssize_t>(size)};
}

void SendQueue::write() noexcept {
    for (bool more = true; more;) {
        detail::WakeList woken;
        Spinlock::Lock lock(m_lock);
        const auto [written, whole] = writeBatch(lock);
        lock.lock();
        advance(m_error == 0 ? written : m_backlog);
        m_stalled = !whole;
        more = m_writing = !m_messages.empty();
        m_waiters.claimAll(woken);
    }
}

}  // namespace sylar
