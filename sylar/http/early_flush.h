// Internal. Sends the replies to earlier pipelined requests if a later one's handler parks, so that
// they do not wait for it. A task does that, which gets its turn only if the handler gives way.
#pragma once

#include <memory>

#include "sylar/base/spinlock.h"
#include "sylar/http/writer.h"

namespace sylar::http::detail {

class EarlyFlush {
public:
    /// Lends `writer` to the task. For the connection's own worker.
    [[gnu::noinline]] void allow(Writer& writer);

    /// Takes the writer back, if it is lent. For whichever thread the handler is on.
    void forbid() noexcept {
        if (!std::exchange(m_allowed, false)) return;
        const Spinlock::Lock lock(m_loan->lock);
        m_loan->writer = nullptr;
    }

private:
    struct Loan {
        Spinlock lock;  // Guards the rest.
        Writer* writer = nullptr;
        bool taskIsScheduled = false;
    };

    const std::shared_ptr<Loan> m_loan = std::make_shared<Loan>();
    bool m_allowed = false;
};

}  // namespace sylar::http::detail
