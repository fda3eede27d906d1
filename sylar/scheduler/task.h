#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

#include "sylar/base/intrusive_list.h"

namespace sylar {

/// Something that can be stored, and then called without arguments.
template <class F>
concept TaskCallable = std::is_invocable_v<std::add_lvalue_reference_t<std::decay_t<F>>>;

/// How to run a task.
struct TaskOptions {
    /// Shown in dumps, overflow reports and the watchdog's lines.
    std::string name = {};

    /// Bytes of stack; 0 means `fiber.stack_size`.
    size_t stackSize = 0;

    /// The kernel's id of the worker that must run it, or -1 for any.
    int thread = -1;

    /// Called on the worker, instead of the task, if no stack can be had. It must not wait.
    /// Without it the shortage is logged, and the task waits until a stack is free.
    std::function<void(std::exception_ptr)> onStartFailure = {};
};

namespace detail {

/// Internal. A callback that has not started. Workers recycle these, and small callables are
/// stored inside, so scheduling from a worker does not allocate.
class Task : public QueueNode {
public:
    struct Recycle {
        void operator()(Task* task) const noexcept;
    };
    using Owner = std::unique_ptr<Task, Recycle>;

    template <class F>
    static Owner Make(F&& callable) {
        using Callable = std::decay_t<F>;
        constexpr bool kFits = sizeof(Callable) <= kInlineSize;
        if constexpr (kFits && alignof(Callable) <= alignof(Task)) {
            Owner task(Allocate());
            new (task->m_storage) Callable(std::forward<F>(callable));
            task->m_consume = Consume<Callable>;
            return task;
        } else {
            return Make(
                [boxed = std::make_unique<Callable>(std::forward<F>(callable))] { (*boxed)(); });
        }
    }

    /// Calls the callable and destroys it.
    void run() { std::exchange(m_consume, nullptr)(m_storage, true); }

    size_t stackSize() const noexcept { return options ? options->stackSize : 0; }

    /// Lets the calling thread keep recycled tasks, or makes it free those that it has.
    static void KeepSpares(bool keep) noexcept;

    std::unique_ptr<TaskOptions> options;
    uint32_t sharedAhead = 0;  // See TaskQueue.

private:
    static constexpr size_t kInlineSize = 56;

    static Task* Allocate();
    void clear() noexcept;

    template <class Callable>
    static void Consume(void* storage, bool call) {
        struct Destroy {
            Callable& callable;
            ~Destroy() { callable.~Callable(); }
        } stored{*std::launder(static_cast<Callable*>(storage))};
        if (call) stored.callable();
    }

    void (*m_consume)(void* storage, bool call) = nullptr;
    alignas(void*) std::byte m_storage[kInlineSize];
};

}  // namespace detail
}  // namespace sylar
