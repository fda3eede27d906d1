// While a request is under way, the worker whose ring has it, the home, writes to the Receiver from
// its idle fiber. A reader on any other thread first has the home end the request.
#include "sylar/net/read_ahead.h"

#include <typeinfo>

#include "sylar/io/ring_call.h"
#include "sylar/io/user_memory.h"
#include "sylar/net/byte_queue.h"
#include "sylar/net/socket_use.h"
#include "sylar/scheduler/worker.h"

namespace sylar {

class ReadAhead::Receiver final : private detail::Operation {
public:
    explicit Receiver(Socket::ptr socket) noexcept
        : m_socket(std::move(socket)), m_isPlainStream(IsPlainStream(*m_socket)) {}
    ~Receiver() { stop(); }

    size_t held() const noexcept { return m_held.size(); }

    ssize_t recv(std::span<char> buffer, Timeout timeout) {
        if (!m_isPlainStream) return m_socket->recv(buffer.data(), buffer.size(), timeout);
        const Socket::Use use(*m_socket);
        if (!use) return -1;
        if (buffer.empty()) return 0;
        Fiber::SpendBudget();
        const Deadline deadline = m_socket->recvDeadline(timeout);
        if (m_home != detail::Reactor::OfFiber()) stop();

        int interruption = 0;
        if (!hasNews() && !deadline.isImmediate() && (m_request || start())) {
            m_target = buffer;
            m_isAwaited = true;
            interruption = detail::ParkOnDescriptor(m_socket->m_fd, m_waiter, deadline);
            m_isAwaited = false;
            const size_t got = buffer.size() - std::exchange(m_target, {}).size();
            if (SYLAR_LIKELY(got > 0)) {
                if (got < buffer.size()) m_home->ring()->expectAnswerFrom(detail::t_fiber);
                return m_socket->received(static_cast<ssize_t>(got), 0, timeout);
            }
        }
        if (!hasNews()) stop();
        if (hasNews()) return m_socket->received(takeNews(buffer), 0, timeout);
        if (interruption) return m_socket->failed(detail::FailWith(interruption), timeout);

        // A reader that fills its buffer is behind, and the socket holds its bytes better.
        const ssize_t got = m_socket->recv(buffer.data(), buffer.size(), timeout);
        m_readsDirectly = got == std::ssize(buffer);
        return got;
    }

private:
    static constexpr size_t kEnough = size_t{16} << 10;

    static bool IsPlainStream(const Socket& socket) noexcept {
        return typeid(socket) == typeid(Socket) && socket.getType() == Socket::TCP;
    }

    bool hasNews() const noexcept { return !m_held.empty() || m_error != 0; }

    ssize_t takeNews(std::span<char> buffer) noexcept {
        if (m_held.empty())
            return detail::FailWith(m_lostBytes ? m_error : std::exchange(m_error, 0));
        const size_t got = m_held.take(buffer.data(), buffer.size());
        m_held.trim(kEnough);
        return static_cast<ssize_t>(got);
    }

    bool start() noexcept {
        detail::Ring* ring = m_readsDirectly ? nullptr : detail::RingOfFiber();
        if (!ring) return false;
        const detail::Request request{.kind = detail::Request::Kind::receive_ahead,
                                      .fd = m_socket->m_fd};
        if (!m_request.emplace(*m_socket) || !ring->start(request, *this)) {
            m_request.reset();
            return false;
        }
        m_waiter.events = POLLIN;
        m_home = detail::t_reactor;
        if (!m_keepHome) m_keepHome.emplace(m_home->manager());
        return true;
    }

    // The end of the stream needs no note: the next direct read finds it again.
    void complete(const detail::Completion& completion) noexcept override {
        const int result = completion.result;
        if (result > 0) {
            store({completion.bytes, static_cast<size_t>(result)});
        } else if (result == 0 || result == -ENOBUFS) {
            m_readsDirectly = true;
        } else if (result != -ECANCELED && result != -EAGAIN && !m_lostBytes) {
            m_error = -result;
        }
        if (completion.isLast) {
            m_request.reset();
        } else if (m_held.size() >= kEnough || m_lostBytes) {
            m_readsDirectly = true;
            m_home->ring()->cancel(*this);
        }
        if (m_isAwaited) m_waiter.waker.wake();
    }

    void store(std::string_view bytes) noexcept try {
        if (m_lostBytes) return;
        const size_t fitting = bytes.copy(m_target.data(), m_target.size());
        m_target = m_target.subspan(fitting);
        if (fitting < bytes.size()) m_held.append(bytes.substr(fitting));
    } catch (const std::bad_alloc&) {
        m_lostBytes = true;
        m_error = ENOMEM;
    }

    /// Ends the request, if there is one. What it has received stays.
    void stop() noexcept {
        if (!m_home) return;
        if (m_home == detail::Reactor::OfFiber()) {
            stopAtHome();
        } else {
            Parker& parker = Parker::Current();
            const Waker waker = parker.prepare("a cancellation", Interruptible::no);
            m_home->worker().submitPinned(detail::Task::Make([this, waker] {
                stopAtHome();
                waker.wake();
            }));
            parker.park();
        }
        m_home = nullptr;
        m_keepHome.reset();
    }

    void stopAtHome() noexcept {
        if (m_request) m_home->ring()->cancel(*this);
        for (m_isAwaited = true; m_request; detail::t_fiber->park()) {
            m_waiter.waker = detail::t_fiber->prepare("a cancellation", Interruptible::no);
        }
        m_isAwaited = false;
    }

    const Socket::ptr m_socket;
    const bool m_isPlainStream;
    bool m_readsDirectly = false;
    bool m_isAwaited = false;
    bool m_lostBytes = false;
    int m_error = 0;           // Comes after the bytes that are held.
    std::span<char> m_target;  // What is left of a parked reader's buffer.
    detail::Reactor* m_home = nullptr;
    std::optional<Socket::Use> m_request;  // Set while the kernel has one.
    detail::FdWaiter m_waiter;
    detail::ByteQueue m_held;
    std::optional<Scheduler::KeepAlive> m_keepHome;
};

ReadAhead::ReadAhead(Socket::ptr socket)
    : m_receiver(std::make_unique<Receiver>(std::move(socket))) {}

ReadAhead::~ReadAhead() = default;

ssize_t ReadAhead::recv(void* buffer, size_t size, Timeout timeout) {
    return m_receiver->recv({static_cast<char*>(buffer), size}, timeout);
}

size_t ReadAhead::held() const noexcept { return m_receiver->held(); }

}  // namespace sylar
