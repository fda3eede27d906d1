// Choosing a back end, and the contract that each must keep.
#include "sylar/io/poller/poller.h"

#include <sys/syscall.h>

#include <map>
#include <random>

#include "sylar/config.h"
#include "sylar/io/fd_context.h"
#include "sylar/scheduler/worker.h"
#include "tests/io/transfers.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/log_capture.h"
#include "tests/support/paths.h"
#include "tests/support/poller_scope.h"
#include "tests/support/socket_pair.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

using detail::Poller;

std::unique_ptr<Poller> PollerNamed(const std::string& name) {
    const PollerScope scope(name);
    return std::move(Poller::Create(1).front());
}

/// Waits for the next event, and returns the last of those that came with it.
detail::PollEvent NextEvent(Poller& poller) {
    for (const Deadline end = 30s; !end.expired();) {
        if (const auto events = poller.wait(end); !events.empty()) return events.back();
    }
    throw std::runtime_error("no event came");
}

TEST_CASE("the setting chooses the back end, and SYLAR_POLLER overrides it", "[poller]") {
    const PollerScope unset("");
    const auto setting = Config::Lookup<std::string>("iomanager.poller");
    CHECK(IOManager().pollerName() == "epoll");
    REQUIRE(setting->setValue("poll"));
    CHECK(IOManager().pollerName() == "poll");
    const PollerScope forced("select");
    CHECK(IOManager().pollerName() == "select");
    setting->setValue("epoll");
}

TEST_CASE("an unknown back end is an error that lists the known ones", "[poller]") {
    const LogCapture quiet("system");
    const ConfigReport report = Config::LoadFromString("iomanager: {poller: iocp}");
    REQUIRE(report.errors.size() == 1);
    CHECK_THAT(report.errors[0], Containing("\"iocp\"") && Containing("epoll, io_uring"));
    const PollerScope forced("iocp");
    CHECK_THROWS_WITH(IOManager(), Containing("SYLAR_POLLER") && Containing("poll, select"));
}

TEST_CASE("where io_uring is forbidden, epoll takes over with one log line", "[poller]") {
    const uint32_t call = GENERATE(SYS_io_uring_setup, SYS_io_uring_register, SYS_io_uring_enter);
    const uint32_t error = GENERATE(EPERM, ENOSYS, EINVAL);
    const PollerScope scope("io_uring");
    const Outcome run =
        RunProgram({BinPath("io_scenario"), "forbid", std::to_string(call), std::to_string(error)});
    CHECK(run.exitCode == 0);
    CHECK_THAT(run.out, Containing("epoll read x\nio_uring is not available, so epoll is used"));
    CHECK(std::ranges::count(run.out, '\n') == 2);
}

TEST_CASE("a worker that gets no ring when it is started again does without", "[poller]") {
    const PollerScope scope("io_uring");
    CHECK(RunProgram({BinPath("io_scenario"), "restart"}).out.ends_with("111"));
}

TEST_CASE("select refuses a descriptor past FD_SETSIZE, and says why once", "[poller]") {
    const PollerScope scope("select");
    const Outcome run = RunProgram({BinPath("io_scenario"), "high_descriptor"});
    CHECK_THAT(run.out, Containing("111\nselect cannot wait for descriptor 1024: FD_SETSIZE"));
    CHECK(std::ranges::count(run.out, '\n') == 2);
}

TEST_CASE("waits go on when the descriptor limit drops below their number", "[poller]") {
    const PollerScope scope(GENERATE("poll", "select"));
    const Outcome run = RunProgram({BinPath("io_scenario"), "low_limit"});
    CHECK(run.out == "xxxxxxxx");
}

TEST_CASE("a poller reports exactly the armed descriptors that are ready", "[poller]") {
    const auto poller = PollerNamed(GENERATE(from_range(AllPollers())));
    INFO(poller->name());
    std::vector<SocketPair> pairs(24);
    for (size_t i = 0; i < pairs.size(); ++i) {
        pairs[i] = SocketPair::Unix();
        if (i % 3 != 0) Put(pairs[i].right, "x");
    }
    std::mt19937 random(6);
    std::map<size_t, uint32_t> armed;  // The generations, by pair.
    for (uint32_t round = 1; round <= 200; ++round) {
        for (int change = 0; change < 5; ++change) {
            const size_t index = random() % pairs.size();
            poller->disarm(pairs[index].left.get());
            armed.erase(index);
            if (random() % 2) armed[index] = round;
        }
        std::map<int, uint32_t> expected;
        for (const auto& [index, generation] : armed) {
            const int fd = pairs[index].left.get();
            REQUIRE(poller->arm({fd, generation}, POLLIN, random() % 2) == 0);
            if (index % 3 != 0) expected[fd] = generation;
        }
        std::map<int, uint32_t> reported;
        for (const detail::PollEvent& event : poller->wait(Deadline::Immediate())) {
            reported[event.token.fd] = event.token.generation;
        }
        REQUIRE(reported == expected);
    }
}

TEST_CASE("a poller reports a hang-up to one who waits for nothing else", "[poller]") {
    const auto poller = PollerNamed(GENERATE(from_range(AllPollers())));
    INFO(poller->name());
    SocketPair pair = SocketPair::Unix();
    Put(pair.right, "x");
    REQUIRE(poller->arm({pair.left.get(), 1}, POLLERR, false) == 0);
    CHECK(poller->wait(1ms).empty());
    pair.right.reset();
    CHECK(NextEvent(*poller).events & POLLHUP);
}

TEST_CASE("a poller follows a number to its next use", "[poller]") {
    const auto poller = PollerNamed(GENERATE(from_range(AllPollers())));
    INFO(poller->name());
    const SocketPair first = SocketPair::Unix();
    SocketPair second = SocketPair::Unix();
    const int fd = first.left.get();
    REQUIRE(poller->arm({fd, 1}, POLLIN, false) == 0);
    CHECK(poller->wait(Deadline::Immediate()).empty());
    REQUIRE(dup2(second.left.get(), fd) == fd);
    REQUIRE(poller->arm({fd, 2}, POLLIN, true) == 0);
    Put(second.right, "x");
    CHECK(NextEvent(*poller).token.generation == 2);
}

TEST_CASE("a worker with waiters, past and present, does not spin", "[poller]") {
    const PollerScope scope(GENERATE(from_range(AllPollers())));
    TestRuntime runtime;
    INFO(runtime.manager().pollerName());
    const SocketPair abandoned = SocketPair::Unix();
    const SocketPair silent = SocketPair::Unix();
    const auto waitsDuringSleep = runtime.run([&] {
        IOManager& manager = runtime.manager();
        std::ignore = manager.waitEvent(abandoned.left.get(), IOManager::READ, 1ms);
        manager.addEvent(abandoned.left.get(), IOManager::READ, [] {});
        manager.delEvent(abandoned.left.get(), IOManager::READ);
        Put(abandoned.right, "x");
        const uint64_t before = detail::t_worker->stats().waits;
        std::ignore = manager.waitEvent(silent.left.get(), IOManager::READ, 20ms);
        return detail::t_worker->stats().waits - before;
    });
    CHECK(waitsDuringSleep < 10);
}

TEST_CASE("a read that begins in the middle of a close does not wait for ever", "[poller]") {
    const PollerScope scope(GENERATE(from_range(AllPollers())));
    TestRuntime runtime;
    INFO(runtime.manager().pollerName());
    SocketPair pair = SocketPair::Unix();
    const SocketPair replacement = SocketPair::Unix();
    Put(replacement.right, "x");
    const int fd = pair.left.get();
    std::optional<detail::FdContext::Closing> closing(fd);
    auto reader = runtime.spawn([fd] { return ReadOnce(fd); });
    runtime.waitUntilParked(reader);
    const bool replaces = GENERATE(false, true);
    replaces ? dup2(replacement.left.get(), fd) : close(pair.left.release());
    closing.reset();
    CHECK(reader.join() == (replaces ? "x" : Failure(EBADF)));
}

TEST_CASE("a closed listener's port is free at once, though it was waited for", "[poller]") {
    const PollerScope scope(GENERATE(from_range(AllPollers())));
    TestRuntime runtime;
    INFO(runtime.manager().pollerName());
    CHECK(runtime.run([] {
        const Socket::ptr first = Listening();
        const Address::ptr address = first->getLocalAddress();
        std::ignore = io::Wait(first->getSocket(), POLLIN, 1ms);
        first->accept(1ms);
        first->close();
        return Listening(address) != nullptr;
    }));
}

}  // namespace
}  // namespace sylar::test
