// A task is a thread or a fiber, depending on which file of runtimes/ is linked.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <string>

namespace sylar::conformance {

using Fn = std::function<void()>;

/// What each file of runtimes/ provides.
namespace runtime {
void Run(Fn fn);            ///< Runs `fn` as a task, and returns once every task has ended.
void Spawn(Fn fn);          ///< Starts another task. Only tasks call this.
bool IsBoundByFdSetSize();  ///< Whether tasks wait in `select`. Only tasks call this.
}  // namespace runtime

/// Runs `first` as a task, and fails if the runtime returns before every task has ended.
void RunTasks(Fn first);

/// Starts a task that nobody joins.
void Spawn(Fn fn);

/// Polls with usleep, so that it depends on no other hook.
class Latch {
public:
    explicit Latch(int count = 1) : m_count(count) {}
    void countDown() { --m_count; }
    bool done() const { return m_count <= 0; }
    void wait() const;

private:
    std::atomic<int> m_count;
};

/// A task that is joined at the end of its scope.
class Task {
public:
    explicit Task(Fn fn);
    ~Task() { join(); }
    void join() { m_ended.wait(); }

private:
    Latch m_ended;
};

[[nodiscard]] Task After(int ms, Fn fn);
[[nodiscard]] Task PutAfter(int ms, int fd, std::string data);

/// Runs each function as a task and joins them.
void Together(std::initializer_list<Fn> fns);

/// Runs fn(0) to fn(count - 1) as tasks and joins them.
void Parallel(int count, const std::function<void(int)>& fn);

}  // namespace sylar::conformance
