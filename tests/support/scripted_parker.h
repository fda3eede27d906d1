// Forces the orders of a race without a second thread. While it exists, the calling thread waits
// through this parker, and each wait runs a script in the place of everyone else. It is no Fiber,
// so outside the script the thread may only make calls that end up waiting.
#pragma once

#include <functional>

#include "sylar/base/assertion.h"
#include "sylar/base/parker.h"

namespace sylar::test {

class ScriptedParker final : public Parker {
public:
    ScriptedParker() {
        m_canPark = true;
        detail::t_fiber = this;
    }
    ~ScriptedParker() {
        endTask();
        detail::t_fiber = nullptr;
    }

    /// Sets what happens while the owner is parked. It must end the wait, exactly once.
    void whileParked(std::function<void()> script) { m_script = std::move(script); }

    /// Does what the timer does at the deadline. False if the wait had ended already.
    bool expire() noexcept {
        const bool claimed = claimForTimeout();
        if (claimed) resume();
        return claimed;
    }

    /// The deadline of the latest wait that parked.
    Deadline lastDeadline() const noexcept { return m_lastDeadline; }

    void resume() noexcept override { ++m_resumes; }

private:
    void suspend(Deadline deadline) noexcept override {
        m_lastDeadline = deadline;
        detail::t_fiber = nullptr;
        if (m_script) m_script();
        detail::t_fiber = this;
        SYLAR_ASSERT2(std::exchange(m_resumes, 0) == 1, "a wait must be resumed exactly once");
    }

    std::function<void()> m_script;
    Deadline m_lastDeadline = Deadline::Never();
    int m_resumes = 0;
};

}  // namespace sylar::test
