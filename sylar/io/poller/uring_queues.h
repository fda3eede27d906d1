// Internal. One io_uring instance: its two queues, and its buffers for receiving ahead.
//
// The kernel is told to do a request's deferred work only inside `enter`, on the one thread that
// uses the ring. So nothing else interrupts that thread, or moves a byte while its fibers run.
#pragma once

#include <liburing.h>

#include <memory>

namespace sylar::detail {

class UringQueues {
public:
    static constexpr uint16_t kBufferGroup = 0;

    /// Throws `std::system_error` if the kernel is too old, or refuses any call that we need. The
    /// first thread to call `nextEntry` becomes the only one that may use the queues.
    UringQueues();
    UringQueues(const UringQueues&) = delete;
    UringQueues& operator=(const UringQueues&) = delete;
    ~UringQueues();

    bool belongsToAnotherThread() noexcept;

    /// A place in the submission queue, which is emptied if it is full. Null if that fails.
    io_uring_sqe* nextEntry() noexcept;

    void submit() noexcept { enter(0, 0); }

    /// Submits, and has the kernel do its deferred work. If it `sleeps`, that is until there is a
    /// completion or a signal.
    void submitAndCollect(bool sleeps) noexcept;

    /// The completions that have not been taken, and each of them.
    unsigned completions() const noexcept { return io_uring_cq_ready(&m_ring); }
    const io_uring_cqe& completion(unsigned index) const noexcept {
        return m_ring.cq.cqes[(*m_ring.cq.khead + index) & m_ring.cq.ring_mask];
    }
    void takeCompletions(unsigned count) noexcept { io_uring_cq_advance(&m_ring, count); }

    /// Gives the kernel its buffers, unless it has them. False if it will not take them.
    bool provideBuffers() noexcept;
    const char* buffer(uint16_t id) const noexcept;
    void returnBuffer(uint16_t id) noexcept;

private:
    struct Buffers;

    void requireSystemCalls();
    int probe() noexcept;
    bool hasDeferredWork() const noexcept;
    void enter(unsigned flags, unsigned awaited) noexcept;

    io_uring m_ring{};
    bool m_enabled = false;
    bool m_buffersRefused = false;
    std::unique_ptr<Buffers> m_buffers;
};

}  // namespace sylar::detail
