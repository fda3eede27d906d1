#include "sylar/fd_watcher.h"

#include "sylar/sync/fiber_semaphore.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"

using namespace sylar;
using namespace sylar::test;

namespace {

struct WatcherRig {
    void watch(FdWatcher::Callbacks callbacks, IOManager::Event event = IOManager::READ) {
        watcher = std::make_unique<FdWatcher>(pair.server->getSocket(), callbacks, &manager);
        watcher->enable(event);
    }

    void readByte() {
        char byte;
        if (pair.server->recv(&byte, 1, 0ms) == 1) ++bytes;
    }

    void awaitBytes(int count) {
        WaitUntil([&] { return bytes == count; });
    }

    IOManager manager{1, false};
    ConnectedPair pair;
    std::atomic<int> bytes{0};
    std::unique_ptr<FdWatcher> watcher;
};

}  // namespace

TEST_CASE("a watcher stays armed, with no fiber, until it is disabled", "[fd_watcher]") {
    WatcherRig rig;
    rig.watch({.onRead = [&] { rig.readByte(); }});
    rig.pair.client->sendAll("abc");
    rig.awaitBytes(3);
    rig.pair.client->sendAll("d");
    rig.awaitBytes(4);
    WaitUntil([&] { return rig.manager.stats()[0].fibers == 0; });

    rig.watcher->disable(IOManager::READ);
    rig.pair.client->sendAll("e");
    // The byte arrives, and then the worker polls: a callback would have had its turn.
    REQUIRE(io::Wait(rig.pair.server->getSocket(), POLLIN, kNetPatience) > 0);
    OnFiber(rig.manager, [] { SleepFor(1ms); }).get();
    Settle(rig.manager);
    CHECK(rig.bytes == 4);
    rig.watcher->enable(IOManager::READ);
    rig.awaitBytes(5);
    CHECK_THROWS_AS(rig.watcher->enable(IOManager::WRITE), std::invalid_argument);
}

TEST_CASE("a write callback is called whenever there is room", "[fd_watcher]") {
    WatcherRig rig;
    rig.pair.server->setOption(SOL_SOCKET, SO_SNDBUF, 16384);
    const std::string data = RandomBytes(1 << 20);
    std::string_view rest = data;
    const auto writeMore = [&] {
        rest.remove_prefix(
            std::max<ssize_t>(rig.pair.server->send(rest.data(), rest.size(), 0ms), 0));
        if (rest.empty()) rig.watcher->disable(IOManager::WRITE);
    };
    rig.watch({.onWrite = writeMore}, IOManager::WRITE);
    CHECK((Receive(*rig.pair.client, data.size()) == data));
    WaitUntil([&] { return !rig.watcher->isEnabled(IOManager::WRITE); });
}

TEST_CASE("a failure is reported once, after the input that came before it", "[fd_watcher]") {
    WatcherRig rig;
    std::promise<int> failure;
    const bool closed = GENERATE(false, true);
    if (!closed) {
        rig.pair.client->sendAll("ab");
        Reset(*rig.pair.client);
    }
    rig.watch({.onRead = [&] { rig.readByte(); }, .onError = [&](int e) { failure.set_value(e); }});
    if (closed) OnFiber(rig.manager, [&] { rig.pair.server->close(); }).get();
    CHECK(failure.get_future().get() == (closed ? EBADF : ECONNRESET));
    CHECK(rig.bytes == (closed ? 0 : 2));
    CHECK_FALSE(rig.watcher->isEnabled(IOManager::READ));
    rig.watcher = nullptr;
}

TEST_CASE("a callback may destroy its watcher, and go on using what it captured", "[fd_watcher]") {
    WatcherRig rig;
    const auto calls = std::make_shared<std::atomic<int>>(0);
    const auto destroy = [&rig, calls] {
        rig.watcher = nullptr;
        ++*calls;
    };
    rig.pair.client->sendAll("x");
    OnFiber(rig.manager, [&] {
        rig.watch({.onRead = destroy, .onWrite = destroy});
        rig.watcher->enable(IOManager::WRITE);
    }).get();
    rig.manager.stop();
    CHECK(*calls == 1);
    CHECK(calls.use_count() == 2);
}

TEST_CASE("destroying a watcher waits for a callback that is parked", "[fd_watcher]") {
    WatcherRig rig;
    FiberSemaphore proceed;
    rig.watch({.onRead = [&] {
        rig.readByte();
        std::ignore = proceed.wait();
    }});
    rig.pair.client->sendAll("ab");
    rig.awaitBytes(1);
    auto destroyed = OnFiber(rig.manager, [&] { rig.watcher = nullptr; });
    Settle(rig.manager);
    CHECK(destroyed.wait_for(0s) == std::future_status::timeout);
    proceed.notify();
    destroyed.get();
    rig.manager.stop();
    CHECK(rig.bytes == 1);
}

TEST_CASE("a callback that throws is disabled", "[fd_watcher]") {
    WatcherRig rig;
    rig.watch({.onWrite = [] { throw std::runtime_error("a planted failure"); }}, IOManager::WRITE);
    WaitUntil([&] { return !rig.watcher->isEnabled(IOManager::WRITE); });
}

TEST_CASE("toggling a watcher from another thread loses no input", "[fd_watcher]") {
    WatcherRig rig;
    rig.watch({.onRead = [&] { rig.readByte(); }});
    for (int i = 0; i < 2000; ++i) {
        rig.pair.client->sendAll("x");
        rig.watcher->disable(IOManager::READ);
        rig.watcher->enable(IOManager::READ);
    }
    rig.awaitBytes(2000);
}
