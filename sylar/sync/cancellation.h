// What ends a task's waits from outside: a deadline scope, and cancellation. Both belong to the
// calling fiber, or to the calling thread where there is none. Nothing here parks or fails.
#pragma once

#include "sylar/base/parker.h"

namespace sylar {

/// Bounds every wait inside its scope, hooked libc calls included: they fail with `timed_out`.
/// Scopes nest, and an inner one can only shorten the time. Children of a TaskGroup inherit it.
///
///   DeadlineScope scope(200ms);
///   PQexec(connection, query);  // A library call that has no timeout of its own.
class [[nodiscard]] DeadlineScope {
public:
    explicit DeadlineScope(Deadline deadline) noexcept : m_deadline(std::min(deadline, Current())) {
        m_task.setScopeDeadline(m_deadline);
    }
    DeadlineScope(const DeadlineScope&) = delete;
    DeadlineScope& operator=(const DeadlineScope&) = delete;
    ~DeadlineScope() { m_task.setScopeDeadline(m_outer); }

    /// Whether the time is up, which tells a timeout from a library's other failures.
    bool expired() const noexcept { return m_deadline.expired(); }

    /// The deadline that the caller's scopes impose.
    static Deadline Current() noexcept { return Parker::OfTask().scopeDeadline(); }

private:
    Parker& m_task = Parker::OfTask();
    Deadline m_outer = Current();
    Deadline m_deadline;
};

/// Lets clean-up code wait although its task is cancelled or out of time. Inside the scope only
/// `deadline` ends waits; the cancellation and the outer deadline act again after it.
class [[nodiscard]] CancellationShield {
public:
    explicit CancellationShield(Deadline deadline = Deadline::Never()) noexcept {
        m_task.setScopeDeadline(deadline);
    }
    CancellationShield(const CancellationShield&) = delete;
    CancellationShield& operator=(const CancellationShield&) = delete;
    ~CancellationShield() {
        m_task.setScopeDeadline(m_outer);
        m_task.setShielded(m_wasShielded);
    }

private:
    Parker& m_task = Parker::OfTask();
    Deadline m_outer = m_task.scopeDeadline();
    bool m_wasShielded = m_task.setShielded(true);
};

/// Fails with `cancelled` or `timed_out` if a wait would. For long loops that never wait.
[[nodiscard]] inline Result<> CheckInterrupted() noexcept {
    return Parker::OfTask().checkInterrupted();
}

}  // namespace sylar
