// An IOManager for a test, whose bodies run on fibers and report back to the test's own thread.
#pragma once

#include <chrono>
#include <future>

#include "sylar/io/iomanager.h"
#include "tests/support/wait_until.h"

namespace sylar::test {

/// A body that runs on a fiber. Its methods are for the test's thread.
template <class T>
class TestFiber {
public:
    template <class Body>
    TestFiber(Scheduler& scheduler, Body body, int thread) {
        std::packaged_task<T()> task(std::move(body));
        m_result = task.get_future();
        m_fiber = std::make_shared<Fiber>(
            [task = std::make_shared<decltype(task)>(std::move(task))] { (*task)(); });
        scheduler.schedule(m_fiber, thread);
    }

    /// The body's value, or its exception.
    T join() { return m_result.get(); }

    bool done() const {
        return m_result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
    bool parked() const { return m_fiber->getState() == Fiber::HOLD && m_fiber->waitsFor(); }
    void cancel() const { m_fiber->cancel(); }
    const Fiber::ptr& fiber() const { return m_fiber; }

private:
    std::future<T> m_result;
    Fiber::ptr m_fiber;
};

class TestRuntime {
public:
    explicit TestRuntime(size_t workers = 1) : m_manager(workers, false, "test") {}

    IOManager& manager() { return m_manager; }

    /// Starts `body` on the worker with that index, or on any.
    template <class Body>
    auto spawn(Body body, int worker = -1) {
        const int thread = worker < 0 ? -1 : m_manager.threadIds().at(worker);
        return TestFiber<decltype(body())>(m_manager, std::move(body), thread);
    }

    /// Runs `body` on a fiber and returns its value.
    template <class Body>
    auto run(Body body, int worker = -1) {
        return spawn(std::move(body), worker).join();
    }

    template <class T>
    static void waitUntilParked(const TestFiber<T>& fiber) {
        WaitUntil([&] { return fiber.parked(); });
    }

private:
    IOManager m_manager;
};

}  // namespace sylar::test
