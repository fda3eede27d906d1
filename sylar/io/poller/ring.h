// Internal. The contract of a back end that carries out whole operations. Only its worker's thread
// may use it.
//
// A request is queued, and goes to the kernel with the others at the worker's next look at its
// events. Until then it names its descriptor by number, so that must stay open. From `start` to its
// last completion the kernel may use the request's memory, whether it was cancelled or not.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <utility>

#include "sylar/base/intrusive_list.h"

namespace sylar::detail {

struct Request {
    enum class Kind : uint8_t {
        receive,
        receive_message,
        receive_ahead,  // Into the ring's own buffers, again and again.
        send,
        send_message,
        send_zero_copy,  // Completes twice: with the count, and when the memory is free.
        read,
        write,
        sync,
        sync_data,
    };

    /// The most bytes that one request moves.
    static constexpr size_t kLargest = size_t{1} << 30;

    Kind kind;
    int fd;
    int flags = 0;
    const void* data = nullptr;  // A buffer or a msghdr.
    size_t size = 0;
    uint64_t offset = 0;
};

struct Completion {
    int result;  // What the system call would return, or minus an errno.
    bool isLast;
    const char* bytes;  // What `receive_ahead` took. They last as long as the call that shows them.
};

/// Hears what became of one request.
class Operation : public ListNode<> {
public:
    /// Runs on the idle fiber.
    virtual void complete(const Completion& completion) noexcept = 0;

    /// For the ring, which links it while it is being cancelled: the kernel has been asked.
    bool cancellationSent = false;

protected:
    ~Operation() = default;
};

class Ring {
public:
    /// The buffers that all requests to `receive_ahead` share.
    static constexpr size_t kAheadBufferSize = 2048;
    static constexpr size_t kAheadBuffers = 512;

    /// Queues a request. False if the kernel has no room for it: the caller must find another way.
    [[nodiscard]] virtual bool start(const Request& request, Operation& operation) noexcept = 0;

    /// Asks for an early end, after which the last result is ECANCELED unless the work was done.
    virtual void cancel(Operation& operation) noexcept = 0;

    /// For a worker that is started again, since the kernel ties a ring to one thread for good. If
    /// another thread has used it, no request may be under way.
    virtual void moveToThisThread() noexcept = 0;

    /// Passes on the completions that have come.
    virtual void reap() noexcept = 0;

    /// Has the queued sends happen now, so that nothing can overtake them.
    void flushSends() noexcept {
        if (m_holdsSends) submit();
    }

    /// Notes that `fiber` has emptied a socket, so it is going to wait for the next turn anyway.
    void expectAnswerFrom(const void* fiber) noexcept { m_answerer = fiber; }

    /// Whether a send by `fiber` should wait for the next turn. It should if it is an answer, and
    /// enough others are likely to go with it.
    bool shouldQueueSend(const void* fiber) noexcept {
        return std::exchange(m_answerer, nullptr) == fiber && m_turnHasCompany;
    }

    /// The size from which a TCP send avoids the copy.
    size_t zeroCopyFrom() const noexcept { return m_zeroCopyFrom; }

protected:
    Ring();
    ~Ring() = default;

    virtual void submit() noexcept = 0;

    bool m_holdsSends = false;
    bool m_turnHasCompany = false;

private:
    const void* m_answerer = nullptr;
    const size_t m_zeroCopyFrom;
};

}  // namespace sylar::detail
