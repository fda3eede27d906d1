#include "sylar/io/ring_call.h"

namespace sylar::detail {

void RingCall::complete(const Completion& completion) noexcept {
    if (!std::exchange(m_hasResult, true)) m_result = completion.result;
    m_done = completion.isLast;
    if (m_done || m_stopping) m_waiter.waker.wake();
}

void RingCall::stop(const Request& request) noexcept {
    m_stopping = true;
    m_ring.cancel(*this);
    if (!m_hasResult) awaitEnd("a cancellation");
    if (m_done) return;

    // A zero-copy send: TCP keeps the memory until the peer has acknowledged it, which may be
    // never. Only dropping the connection gets it back.
    if (m_result > 0) {
        const ErrnoGuard keepErrno;
        const ThreadBlockingScope unhooked;
        const sockaddr nowhere{};
        std::ignore = connect(request.fd, &nowhere, sizeof nowhere);
        m_result = -ECANCELED;
    }
    awaitEnd("the end of a zero-copy send");
}

}  // namespace sylar::detail
