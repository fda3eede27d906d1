#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace sylar {

/// A named kernel thread. It starts at once, and is detached if it is destroyed unjoined.
class Thread {
public:
    using ptr = std::shared_ptr<Thread>;

    /// Returns once the thread has its id. Throws `std::system_error` if it cannot be created.
    Thread(std::function<void()> body, const std::string& name);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread();

    /// The kernel's id of the thread.
    pid_t getId() const noexcept;
    const std::string& getName() const noexcept;

    /// Waits for the body to return, parking a calling fiber. Later calls do nothing.
    void join();

    /// The object that started the calling thread; null if there is none, or none any more.
    static Thread* GetThis() noexcept;

    /// The name of the calling thread, whoever started it.
    static std::string GetName();
    static void SetName(const std::string& name);

private:
    struct State;

    std::shared_ptr<State> m_state;
    std::thread m_thread;
};

}  // namespace sylar
