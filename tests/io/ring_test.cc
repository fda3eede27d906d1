// What can go wrong when the kernel, and not the caller, carries out a Socket's calls.
#include <fcntl.h>

#include <random>

#include "sylar/config.h"
#include "sylar/io/reactor.h"
#include "sylar/net/read_ahead.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/poller_scope.h"
#include "tests/support/resources.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

using detail::Request;

/// Lets the kernel finish what it can, without the worker hearing of it yet.
void LetRingWork() {
    if (detail::t_reactor->ring()) detail::t_reactor->poller().wait(Deadline::Immediate());
}

/// Lanes in each of which one fiber waits, while another both gives it what it waits for and
/// cancels the wait, in a random order, from the same worker or another.
struct Race {
    static constexpr int kLanes = 16;

    explicit Race(const std::string& poller)
        : goal(poller == "io_uring" && IOManager().pollerName() == poller ? 100'000 : 2'000),
          scope(poller) {}

    /// `deliver` must end the wait on `target`, and `confirm` must fail unless that was noticed.
    template <class Deliver, class Confirm>
    void drive(unsigned lane, Socket& target, Deliver deliver, Confirm confirm) {
        for (std::minstd_rand random(lane + 1); cancelledWaits < goal;) {
            const bool cancelsFirst = random() % 2;
            if (cancelsFirst) cancelledWaits += target.cancelAll();
            deliver();
            if (!cancelsFirst) cancelledWaits += target.cancelAll();
            Expect(confirm(), "confirm");
        }
    }

    template <class Waiter, class Driver>
    void run(Waiter waiter, Driver driver) {
        std::vector<TestFiber<void>> fibers;
        for (int lane = 0; lane < kLanes; ++lane) {
            fibers.push_back(runtime.spawn([=] { waiter(lane); }, lane % 2));
            fibers.push_back(runtime.spawn([=] { driver(lane); }, lane / 2 % 2));
        }
        for (auto& fiber : fibers) CHECK_NOTHROW(fiber.join());
        CHECK(cancelledWaits >= goal);
    }

    const int goal;  // The long run is for the pass of the suite that is on io_uring.
    PollerScope scope;
    std::atomic<int> cancelledWaits{0};
    TestRuntime runtime{2};
};

TEST_CASE("a close ends a receive that has just lost a datagram to another", "[ring]") {
    const PollerScope scope("io_uring");
    TestRuntime runtime;
    const Socket::ptr socket = Socket::CreateUDPSocket();
    const Socket::ptr sender = Socket::CreateUDPSocket();
    REQUIRE((socket->bind(Loopback()) && sender->connect(socket->getLocalAddress())));
    std::atomic<int> ended{0};
    runtime.run([&] {
        for (int reader = 0; reader < 2; ++reader) {
            runtime.manager().schedule([&] {
                char byte = 0;
                socket->recv(&byte, 1);
                ++ended;
            });
        }
        runtime.manager().schedule([&] {
            ::send(sender->getSocket(), "x", 1, 0);
            socket->close();
        });
    });
    WaitUntil([&] { return ended == 2; });
    CHECK_FALSE(socket->isValid());
}

TEST_CASE("receives that race against their cancellation lose no byte", "[ring]") {
    Race race(GENERATE(from_range(AllPollers())));
    INFO(race.runtime.manager().pollerName());
    const std::vector<ConnectedPair> pairs(Race::kLanes);
    race.run(
        [&](int lane) {
            Socket& socket = *pairs[lane].server;
            char bytes[8];
            for (ssize_t size = 0; (size = socket.recv(bytes, sizeof bytes)) != 0;) {
                Expect(size > 0 ? socket.send(bytes, size) == size : errno == ECANCELED, "echo");
            }
        },
        [&](int lane) {
            Socket& socket = *pairs[lane].client;
            uint32_t sent = 0;
            race.drive(
                lane, *pairs[lane].server, [&] { socket.send(&++sent, sizeof sent); },
                [&] {
                    uint32_t echoed = 0;
                    return socket.recv(&echoed, sizeof echoed) > 0 && echoed == sent;
                });
            socket.shutdownWrite();
        });
}

TEST_CASE("accepts that race against their cancellation lose no connection", "[ring]") {
    Race race(GENERATE(from_range(AllPollers())));
    INFO(race.runtime.manager().pollerName());
    const TempDir folder;
    const size_t descriptors = OpenDescriptorCount();
    std::vector<Socket::ptr> listeners(Race::kLanes);
    for (int lane = 0; lane < Race::kLanes; ++lane) {
        listeners[lane] =
            Listening(std::make_shared<UnixAddress>(folder.path(std::to_string(lane))));
    }
    race.run(
        [&](int lane) {
            while (listeners[lane]->isValid()) {
                const Socket::ptr client = listeners[lane]->accept();
                Expect(client ? client->sendAll("!") : errno == ECANCELED || errno == EBADF,
                       "greet");
            }
        },
        [&](int lane) {
            const Address::ptr address = listeners[lane]->getLocalAddress();
            Socket::ptr socket;
            race.drive(
                lane, *listeners[lane],
                [&] { (socket = Socket::CreateTCP(address))->connect(address); },
                [&] {
                    char greeting = 0;
                    return socket->recv(&greeting, 1, kNetPatience) == 1;
                });
            listeners[lane]->close();
        });
    // libkqueue keeps descriptors of its own.
    if (race.runtime.manager().pollerName() != "kqueue")
        CHECK(OpenDescriptorCount() == descriptors);
}

struct OnRing {
    /// Starts `body`, and returns once its request is with the kernel.
    template <class Body>
    auto park(Body body) {
        auto fiber = runtime.spawn(body);
        runtime.waitUntilParked(fiber);
        runtime.run([] { std::ignore = SleepFor(100us); });
        return fiber;
    }

    PollerScope scope{"io_uring"};
    TestRuntime runtime;
    ConnectedPair pair;
};

TEST_CASE_METHOD(OnRing, "a receive that is done beats its cancellation", "[ring]") {
    auto reader = park([&] { return Receive(*pair.server, 4); });
    runtime.run([&] {
        const ThreadBlockingScope withoutSwitching;
        pair.client->sendAll("kept");
        io::Wait(pair.server->getSocket(), POLLIN);
        LetRingWork();
        reader.cancel();
    });
    CHECK(reader.join() == "kept");
}

TEST_CASE_METHOD(OnRing, "a receive that has given up never touches its buffer", "[ring]") {
    std::string buffer = "....";
    CHECK(runtime.run([&] { return ErrnoAfter(pair.server->recv(buffer.data(), 4, 1ms)); }) ==
          ETIMEDOUT);
    pair.client->sendAll("late");
    CHECK(runtime.run([&] { return Receive(*pair.server, 4); }) == "late");
    CHECK(buffer == "....");
}

TEST_CASE_METHOD(OnRing, "close ends what is in flight, and the peer hears of it", "[ring]") {
    const Socket::ptr listener = Listening();
    const Address::ptr address = listener->getLocalAddress();
    char byte = 0;
    auto reader = park([&] { return ErrnoAfter(pair.server->recv(&byte, 1)); });
    auto acceptor = park([&] { return ErrnoAfter(listener->accept()); });
    pair.server->close();
    listener->close();
    CHECK(reader.join() == EBADF);
    CHECK(acceptor.join() == EBADF);
    CHECK(Receive(*pair.client).empty());
    CHECK_NOTHROW(Listening(address));
}

TEST_CASE_METHOD(OnRing, "a manager that is started again serves on its new thread", "[ring]") {
    for (int life = 0; life < 3; ++life) {
        auto reader = park([&] {
            char byte = 0;
            return life == 1 ? pair.server->recv(&byte, 1) : ReadAhead(pair.server).recv(&byte, 1);
        });
        pair.client->sendAll("x");
        CHECK(reader.join() == 1);
        runtime.manager().stop();
        runtime.manager().start();
    }
}

TEST_CASE_METHOD(OnRing, "nothing overtakes a send that is waiting for its turn", "[ring]") {
    const int overtaker = GENERATE(0, 1, 2, 3, 4);
    const TempDir folder;
    const UniqueFd file(open(folder.write("f", "!").c_str(), O_RDONLY));
    const ConnectedPair trigger;
    // The two wake in one turn, which makes the first one's answer worth queueing.
    char bytes[8];
    std::atomic<int> awake = 0;
    const auto answer = [&](Socket& source) {
        source.recv(bytes, sizeof bytes);
        if (awake++ == 0) return void(pair.server->sendAll("first"));
        if (overtaker == 0) pair.server->send("!", 1, MSG_DONTWAIT);
        if (overtaker == 1) pair.server->sendAll("!");
        if (overtaker == 2) pair.server->sendFile(file.get(), 0, 1);
        overtaker == 3 ? pair.server->close() : pair.server->shutdownWrite();
    };
    auto one = park([&] { answer(*trigger.server); });
    auto other = park([&] { answer(*trigger.client); });
    runtime.run([&] { trigger.server->sendAll("go") && trigger.client->sendAll("go"); });
    CHECK(Receive(*pair.client) == (overtaker < 3 ? "first!" : "first"));
    one.join();
    other.join();
}

TEST_CASE("queued answers that overfill their sockets arrive whole", "[ring]") {
    const PollerScope scope("io_uring");
    TestRuntime runtime;
    constexpr int kAnswers = 40;
    const bool inParts = GENERATE(false, true);
    std::string answer = RandomBytes(15'000);
    const TempDir folder;
    std::vector<ConnectedPair> pairs;
    std::vector<TestFiber<void>> servers;
    for (const char* name : {"a", "b", "c"}) {
        pairs.emplace_back(std::make_shared<UnixAddress>(folder.path(name)));
        pairs.back().server->setOption(SOL_SOCKET, SO_SNDBUF, 2048);
        servers.push_back(runtime.spawn([&, socket = pairs.back().server] {
            const iovec parts[] = {
                {answer.data(), 100}, {&answer[100], 9'900}, {&answer[10'000], 5'000}};
            for (char request[8]; socket->recv(request, sizeof request) > 0;) {
                Expect((inParts ? socket->send(parts, 3) : socket->send(answer.data(), 15'000)) ==
                           15'000,
                       "answer");
            }
        }));
    }
    for (int i = 0; i < kAnswers; ++i) {
        runtime.run([&] {
            for (const ConnectedPair& pair : pairs) pair.client->sendAll("?");
        });
        for (const ConnectedPair& pair : pairs) REQUIRE((Receive(*pair.client, 15'000) == answer));
    }
    for (const ConnectedPair& pair : pairs) pair.client->close();
    for (auto& server : servers) server.join();
}

TEST_CASE("more requests than a ring's queues hold all complete, in order", "[ring]") {
    struct Counted final : detail::Operation {
        void complete(const detail::Completion& completion) noexcept override {
            results->push_back(completion.result);
        }
        std::vector<int>* results = nullptr;
    };
    const PollerScope scope("io_uring");
    const auto pollers = detail::Poller::Create(1);
    detail::Ring* ring = pollers[0]->ring();
    if (!ring) {
        WARN("this machine has no io_uring");
        return;
    }

    constexpr size_t kRequests = 5'000;
    const bool cancelling = GENERATE(false, true);
    const ConnectedPair pair;
    const std::string bytes = RandomBytes(kRequests);
    std::vector<int> results;
    std::vector<Counted> operations(kRequests);
    char unused = 0;
    for (size_t i = 0; i < kRequests; ++i) {
        operations[i].results = &results;
        REQUIRE(ring->start({.kind = cancelling ? Request::Kind::receive : Request::Kind::send,
                             .fd = pair.server->getSocket(),
                             .flags = cancelling ? 0 : MSG_MORE * (i + 1 < kRequests),
                             .data = cancelling ? &unused : &bytes[i],
                             .size = 1},
                            operations[i]));
        if (cancelling) ring->cancel(operations[i]);
    }
    for (const Deadline end = kNetPatience; results.size() < kRequests && !end.expired();) {
        pollers[0]->wait(end);
        ring->reap();
    }
    CHECK((results == std::vector<int>(kRequests, cancelling ? -ECANCELED : 1)));
    if (!cancelling) CHECK((Receive(*pair.client, kRequests) == bytes));
}

struct ZeroCopySetting {
    ZeroCopySetting() { setting->setValue(1 << 16); }
    ~ZeroCopySetting() { setting->setValue(0); }

    ConfigVar<size_t>::ptr setting = Config::Lookup<size_t>("iomanager.zero_copy_bytes");
};

struct WithZeroCopy : ZeroCopySetting, OnRing {};

TEST_CASE_METHOD(WithZeroCopy, "a zero-copy send's buffer is free once it returns", "[ring]") {
    const TempDir folder;
    if (GENERATE(false, true))
        pair = ConnectedPair(std::make_shared<UnixAddress>(folder.path("s")));
    const std::string bytes = RandomBytes(GENERATE(1 << 16, 1 << 20));
    auto sender = runtime.spawn([&] {
        std::string buffer = bytes;
        const bool sent = pair.server->sendAll(buffer);
        std::ranges::fill(buffer, '!');
        return sent;
    });
    CHECK((Receive(*pair.client, bytes.size()) == bytes));
    CHECK(sender.join());
}

TEST_CASE_METHOD(WithZeroCopy, "a zero-copy send to a stalled peer ends at its deadline",
                 "[ring]") {
    const std::string bytes(size_t{1} << 20, 'z');
    const int error = runtime.run([&] {
        for (const Deadline end = 100ms;;) {
            if (pair.server->send(bytes.data(), bytes.size(), 0, end) < 0) return errno;
        }
    });
    CHECK(error == ETIMEDOUT);
}

}  // namespace
}  // namespace sylar::test
