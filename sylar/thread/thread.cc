#include "sylar/thread/thread.h"

#include "sylar/base/thread_locks.h"

namespace sylar {

// Shared with the running thread, which may outlive its Thread.
struct Thread::State {
    static inline thread_local State* t_current = nullptr;

    std::atomic<Thread*> owner;
    std::string name;
    pid_t id = 0;
    Semaphore started;

    Spinlock lock;
    bool ended = false;         // Guarded by lock.
    detail::WaitQueue joiners;  // Guarded by lock.

    // A destructor calls this, so that pthread_exit releases the joiners too.
    void end() noexcept {
        t_current = nullptr;
        detail::WakeList woken;
        const Spinlock::Lock guard(lock);
        ended = true;
        joiners.claimAll(woken);
    }
};

Thread::Thread(std::function<void()> body, const std::string& name)
    : m_state(std::make_shared<State>()) {
    m_state->owner = this;
    m_state->name = name.empty() ? "UNKNOWN" : name;
    m_thread = std::thread([state = m_state, body = std::move(body)] {
        const std::unique_ptr<State, decltype(std::mem_fn(&State::end))> running(
            state.get(), std::mem_fn(&State::end));
        State::t_current = state.get();
        state->id = GetThreadId();
        SetThreadName(state->name);
        state->started.notify();
        body();
    });
    m_state->started.wait();
}

Thread::~Thread() {
    m_state->owner = nullptr;
    if (m_thread.joinable()) m_thread.detach();
}

pid_t Thread::getId() const noexcept { return m_state->id; }

const std::string& Thread::getName() const noexcept { return m_state->name; }

void Thread::join() {
    if (!m_thread.joinable()) return;
    Spinlock::Lock lock(m_state->lock);
    if (!m_state->ended && GetThis() != this) {
        detail::Waiter waiter;
        m_state->joiners.wait(waiter, lock, "thread join", Deadline::Never(), Interruptible::no);
    }
    lock.unlock();
    m_thread.join();
}

Thread* Thread::GetThis() noexcept {
    return State::t_current ? State::t_current->owner.load() : nullptr;
}

std::string Thread::GetName() { return std::string(GetThreadName()); }

void Thread::SetName(const std::string& name) {
    if (name.empty()) return;
    SetThreadName(name);
    if (State::t_current) State::t_current->name = name;
}

}  // namespace sylar
