#include "sylar/thread/thread.h"

#include "sylar/base/thread_locks.h"
#include "tests/support/catch.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

TEST_CASE("a thread knows its id, its name and its object", "[thread]") {
    pid_t id = 0;
    std::string name;
    Thread* self = nullptr;
    Thread thread(
        [&] {
            id = gettid();
            name = Thread::GetName();
            self = Thread::GetThis();
        },
        "a name longer than the kernel's limit");
    thread.join();
    thread.join();
    CHECK(id == thread.getId());
    CHECK(name == "a name longer than the kernel's limit");
    CHECK(self == &thread);
    CHECK(Thread::GetThis() == nullptr);
}

TEST_CASE("a thread runs on after its object is gone", "[thread]") {
    Semaphore destroyed;
    std::promise<Thread*> self;
    auto seen = self.get_future();
    auto thread = std::make_unique<Thread>(
        [&destroyed, self = std::make_shared<decltype(self)>(std::move(self))] {
            destroyed.wait();
            self->set_value(Thread::GetThis());
        },
        "detached");
    thread.reset();
    destroyed.notify();
    CHECK(seen.get() == nullptr);
}

TEST_CASE("joining a thread parks a fiber, not its worker", "[thread]") {
    TestRuntime runtime;
    Semaphore release;
    Thread thread([&] { release.wait(); }, "joined");
    auto joiner = runtime.spawn([&] { thread.join(); });
    runtime.waitUntilParked(joiner);
    CHECK(runtime.run([&] { return release.notify(), true; }));
    joiner.join();
}

}  // namespace
}  // namespace sylar::test
