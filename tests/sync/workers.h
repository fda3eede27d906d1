#pragma once

#include <thread>

#include "sylar/base/assertion.h"
#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {

/// Divides the counts of stress tests under a sanitizer.
constexpr int kSlowdown = SYLAR_TSAN ? 100 : SYLAR_ASAN ? 10 : 1;

/// A running scheduler that the test's thread is no part of.
class Workers : public Scheduler {
public:
    explicit Workers(size_t threads = 1) : Scheduler(threads, false, "test") { start(); }
    ~Workers() override { stop(); }

    /// Runs `body` on a fiber and returns its value.
    template <class F>
    auto run(F body) {
        return spawn(*this, std::move(body)).join();
    }

    /// Spawns `body`, and returns once it has parked.
    template <class F>
    auto park(F body) {
        auto task = spawn(*this, std::move(body));
        WaitUntil([&] { return task.waitsFor() || task.finished(); });
        REQUIRE_FALSE(task.finished());
        return task;
    }

    /// Runs `body(0)` to `body(count - 1)` at once, the first on a plain thread.
    template <class F>
    void runMany(int count, F body) {
        const std::jthread thread(body, 0);
        TaskGroup group(*this);
        for (int index = 1; index < count; ++index) group.spawn([&, index] { body(index); });
    }
};

}  // namespace sylar::test
