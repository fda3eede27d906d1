#include "sylar/io/iomanager.h"

#include <fcntl.h>

#include "tests/support/catch.h"
#include "tests/support/socket_pair.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

TEST_CASE("an event runs once, whether it was added before or after the data", "[iomanager]") {
    const bool fromFiber = GENERATE(false, true);
    const SocketPair pair = SocketPair::Tcp();
    std::atomic<int> runs{0};
    {
        TestRuntime runtime(GENERATE(1, 2));
        const auto add = [&] {
            return runtime.manager().addEvent(pair.left.get(), IOManager::READ, [&] { ++runs; });
        };
        for (const int round : {1, 2, 3}) {
            CHECK((fromFiber ? runtime.run(add) : add()) == 0);
            if (round == 1) CHECK(write(pair.right.get(), "x", 1) == 1);
            WaitUntil([&] { return runs == round; });
        }
    }
    CHECK(runs == 3);
}

TEST_CASE("delEvent is silent, while cancelling or closing runs the callbacks", "[iomanager]") {
    SocketPair pair = SocketPair::Unix();
    const int fd = pair.left.get();
    std::atomic<int> runs{0};
    int expected = 2;
    {
        IOManager manager(1, false);
        for (int i = 0; i < 2; ++i)
            CHECK(manager.addEvent(fd, IOManager::READ, [&] { ++runs; }) == 0);
        CHECK_FALSE(manager.delEvent(fd, IOManager::WRITE));
        CHECK_FALSE(manager.cancelEvent(fd, IOManager::WRITE));
        SECTION("delEvent") {
            CHECK(manager.delEvent(fd, IOManager::READ));
            expected = 0;
        }
        SECTION("cancelEvent") { CHECK(manager.cancelEvent(fd, IOManager::READ)); }
        SECTION("cancelAll") { CHECK(manager.cancelAll(fd)); }
        SECTION("close") { pair.left.reset(); }
        CHECK_FALSE(manager.cancelAll(fd));
    }
    CHECK(runs == expected);
}

TEST_CASE("an event without a callback resumes the fiber that added it", "[iomanager]") {
    TestRuntime runtime(2);
    const SocketPair pair = SocketPair::Pipe();
    auto waiter = runtime.spawn([&] {
        IOManager::GetThis()->addEvent(pair.left.get(), IOManager::READ);
        Fiber::YieldToHold();
        return io::Wait(pair.left.get(), POLLIN, Deadline::Immediate());
    });
    WaitUntil([&] { return waiter.fiber()->getState() == Fiber::HOLD; });
    CHECK(write(pair.right.get(), "x", 1) == 1);
    CHECK(waiter.join() == POLLIN);
}

TEST_CASE("the destructor waits for an event", "[iomanager]") {
    SocketPair pair = SocketPair::Pipe();
    bool ran = false;
    std::jthread closer;
    {
        IOManager manager(GENERATE(1, 2), GENERATE(false, true));
        manager.addEvent(pair.left.get(), IOManager::READ, [&] { ran = true; });
        closer = std::jthread([&] { SleepFor(20ms), pair.right.reset(); });
    }
    CHECK(ran);
}

TEST_CASE("addEvent refuses what is not open, and a file is always ready", "[iomanager]") {
    TestRuntime runtime;
    const bool fromFiber = GENERATE(false, true);
    std::atomic<bool> ran{false};
    const auto errorOfAdding = [&](int fd, IOManager::Event event) {
        const auto add = [&] {
            return runtime.manager().addEvent(fd, event, [&] { ran = true; }) == 0 ? 0 : errno;
        };
        return fromFiber ? runtime.run(add) : add();
    };
    const UniqueFd file(open("/proc/self/exe", O_RDONLY));
    CHECK(errorOfAdding(-1, IOManager::READ) == EBADF);
    CHECK(errorOfAdding(900, IOManager::READ) == EBADF);
    CHECK(errorOfAdding(file.get(), IOManager::NONE) == EINVAL);
    CHECK_FALSE(ran);
    CHECK(errorOfAdding(file.get(), IOManager::READ) == 0);
    WaitUntil([&] { return ran.load(); });
}

TEST_CASE("waitEvent tells readiness from a timeout and a close", "[iomanager]") {
    TestRuntime runtime;
    SocketPair pair = SocketPair::Unix();
    const auto wait = [&, fd = pair.left.get()](IOManager::Event event, Deadline deadline) {
        return runtime.spawn([=] { return IOManager::GetThis()->waitEvent(fd, event, deadline); });
    };
    CHECK(wait(IOManager::WRITE, Deadline::Never()).join());
    CHECK((wait(IOManager::READ, 2ms).join() == WaitError::timed_out));
    auto parked = wait(IOManager::READ, Deadline::Never());
    runtime.waitUntilParked(parked);
    pair.left.reset();
    CHECK((parked.join() == WaitError::closed));
}

TEST_CASE("wake-ups that race the worker's going to sleep are not lost", "[iomanager]") {
    std::atomic<int> runs{0};
    TestRuntime runtime(GENERATE(1, 2));
    const int rounds = SYLAR_TSAN ? 3000 : 30'000;
    for (int round = 1; round <= rounds && runs == round - 1; ++round) {
        runtime.manager().schedule([&] { ++runs; });
        for (const Deadline lost = 30s; runs < round && !lost.expired();) sched_yield();
    }
    CHECK(runs == rounds);
}

}  // namespace
}  // namespace sylar::test
