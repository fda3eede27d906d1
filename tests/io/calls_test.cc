#include "sylar/io/calls.h"

#include <fcntl.h>
#include <linux/net_tstamp.h>

#include <set>

#include "sylar/io/fd_call.h"
#include "sylar/io/held_calls.h"
#include "sylar/io/user_memory.h"
#include "tests/io/transfers.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/socket_pair.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

using namespace std::chrono_literals;

namespace sylar::test {
namespace {

SocketPair MakePair(int kind) {
    if (kind == 0) return SocketPair::Tcp();
    return kind == 1 ? SocketPair::Unix() : SocketPair::Pipe();
}

/// The kernel picks its name.
io::UniqueFd UnixListener(int backlog) {
    io::UniqueFd fd(io::Adopt(socket(AF_UNIX, SOCK_STREAM, 0)));
    const sockaddr unnamed{AF_UNIX, {}};
    REQUIRE(bind(fd.get(), &unnamed, sizeof unnamed.sa_family) == 0);
    REQUIRE(listen(fd.get(), backlog) == 0);
    return fd;
}

TEST_CASE("a read parks until there is data, and then until the end", "[io]") {
    TestRuntime runtime;
    SocketPair pair = MakePair(GENERATE(0, 1, 2));
    auto first = runtime.spawn([&] { return ReadOnce(pair.left.get()); });
    runtime.waitUntilParked(first);
    Put(pair.right, "hello");
    CHECK(first.join() == "hello");
    auto second = runtime.spawn([&] { return ReadOnce(pair.left.get()); });
    runtime.waitUntilParked(second);
    pair.right.reset();
    CHECK(second.join().empty());
}

TEST_CASE("a large write returns the full count, on fibers and on threads", "[io]") {
    TestRuntime runtime;
    SocketPair pair = MakePair(GENERATE(0, 1, 2));
    const bool writerIsFiber = GENERATE(false, true);
    std::string data(6 << 20, 0);
    for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<char>(i % 251);
    auto reader = runtime.spawn([&] {
        std::string all;
        std::vector<char> buffer(1 << 16);
        for (ssize_t got; (got = io::Read(pair.left.get(), buffer.data(), buffer.size())) > 0;) {
            all.append(buffer.data(), got);
        }
        return all == data;
    });
    const auto writeAll = [&] { return io::Write(pair.right.get(), data.data(), data.size()); };
    CHECK((writerIsFiber ? runtime.run(writeAll) : writeAll()) == ssize_t(data.size()));
    pair.right.reset();
    CHECK(reader.join());
}

TEST_CASE("a deadline overrides the descriptor's mode, which rules without one", "[io]") {
    TestRuntime runtime;
    const SocketPair pair = SocketPair::Tcp();
    const int fd = pair.left.get();
    const auto read = [&](const io::Limit& limit) {
        const std::string onFiber = runtime.run([&] { return ReadOnce(fd, limit); });
        return ReadOnce(fd, limit) == onFiber ? onFiber : "a thread and a fiber differ";
    };
    CHECK(read(Deadline::Immediate()) == Failure(ETIMEDOUT));
    const timeval brief{0, 5000};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief);
    CHECK(read({}) == Failure(EAGAIN));
    fcntl(fd, F_SETFL, O_NONBLOCK);
    CHECK(read({}) == Failure(EAGAIN));
    const auto start = Clock::now();
    CHECK(read(Deadline(20ms)) == Failure(ETIMEDOUT));
    CHECK(Clock::now() - start >= 20ms);
}

TEST_CASE("close, revocation and cancellation each end a parked read", "[io]") {
    TestRuntime runtime;
    SocketPair pair = SocketPair::Tcp();
    const int fd = pair.left.get();
    auto reader = runtime.spawn([fd] {
        const std::string first = ReadOnce(fd);
        return first + ", " + ReadOnce(fd, Deadline(5ms));
    });
    runtime.waitUntilParked(reader);
    SECTION("close, which the peer sees") {
        pair.left.reset();
        CHECK(reader.join() == Failure(EBADF) + ", " + Failure(EBADF));
        CHECK(ReadOnce(pair.right.get()).empty());
    }
    SECTION("revocation, which lasts") {
        io::Revoke(fd);
        CHECK(reader.join() == Failure(EBADF) + ", " + Failure(EBADF));
    }
    SECTION("cancelling the fiber, which lasts") {
        reader.cancel();
        CHECK(reader.join() == Failure(ECANCELED) + ", " + Failure(ECANCELED));
    }
    SECTION("cancelling the descriptor's waits, which does not") {
        CHECK(io::CancelWaits(fd));
        CHECK(reader.join() == Failure(ECANCELED) + ", " + Failure(ETIMEDOUT));
    }
}

TEST_CASE("a close that lingers parks its caller, and sends the waiters away at once", "[io]") {
    TestRuntime runtime;
    SocketPair pair = SocketPair::Tcp();
    const int fd = pair.left.release();
    std::string bytes(1 << 16, 'x');
    while (send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
    }
    const linger patient{1, 60};
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_LINGER, &patient, sizeof patient) == 0);
    auto reader = runtime.spawn([fd] { return ReadOnce(fd); });
    runtime.waitUntilParked(reader);
    auto closer = runtime.spawn([fd] { return io::Close(fd); });
    CHECK(reader.join() == Failure(EBADF));
    CHECK_FALSE(closer.done());
    while (read(pair.right.get(), bytes.data(), bytes.size()) > 0) {
    }
    CHECK(closer.join() == 0);
}

TEST_CASE("a reader woken just before a close never reads the number's next file", "[io]") {
    TestRuntime runtime;
    SocketPair old = SocketPair::Unix();
    const int fd = old.left.get();
    auto reader = runtime.spawn([fd] { return ReadOnce(fd); });
    runtime.waitUntilParked(reader);
    const SocketPair fresh = runtime.run([&] {
        detail::FdContext& context = detail::FdContext::Of(fd);
        context.deliver(*detail::t_reactor, {{fd, context.generation()}, POLLIN});
        old.left.reset();
        SocketPair reused = SocketPair::Unix();
        Put(reused.right, "for someone else");
        return reused;
    });
    REQUIRE(fresh.left.get() == fd);
    CHECK(reader.join() == Failure(EBADF));
    CHECK(ReadOnce(fd) == "for someone else");
}

TEST_CASE("a late event for a closed descriptor does not reach its number's next user", "[io]") {
    TestRuntime runtime;
    SocketPair old = SocketPair::Unix();
    const int fd = old.left.get();
    const detail::PollToken stale{fd, detail::FdContext::Of(fd).generation()};
    old.left.reset();
    const SocketPair fresh = SocketPair::Unix();
    REQUIRE(fresh.left.get() == fd);
    CHECK(runtime.run([&] {
        runtime.manager().addEvent(fd, IOManager::READ, [] {});
        detail::FdContext::Of(fd).deliver(*detail::t_reactor, {stale, POLLIN | POLLHUP});
        return runtime.manager().delEvent(fd, IOManager::READ);
    }));
}

TEST_CASE("data that arrives between a short read and the next is not missed", "[io]") {
    TestRuntime runtime(2);
    SocketPair pair = SocketPair::Tcp();
    const int fd = pair.left.get();
    const bool pollsBetween = GENERATE(false, true);
    for (const int worker : {0, 0, 1, 0, 1, 1}) {
        Put(pair.right, "x");
        if (pollsBetween) runtime.run([] { SleepFor(1ms); }, worker);
        CHECK(runtime.run([fd] { return ReadOnce(fd); }, worker) == "x");
    }
}

TEST_CASE("a descriptor that was closed unseen works again under its number", "[io]") {
    TestRuntime runtime;
    // The worker opens and closes them, as it may be dropping the number's old interest meanwhile.
    for (const int kind : {0, 2, 1}) {
        SocketPair pair = runtime.run([&] { return MakePair(kind); });
        UniqueFd unadopted(runtime.run([&] { return dup(pair.left.get()); }));
        auto reader = runtime.spawn([&] { return ReadOnce(unadopted.get()); });
        runtime.waitUntilParked(reader);
        Put(pair.right, "x");
        CHECK(reader.join() == "x");
        runtime.run([&] {
            unadopted.reset();
            pair.right.reset();
            pair.left.reset();
        });
    }
}

TEST_CASE("a reader and a writer on different workers share a socket", "[io]") {
    TestRuntime runtime(2);
    SocketPair pair = SocketPair::Unix();
    const std::string data(2 << 20, 'x');
    auto reader = runtime.spawn([&] { return ReadOnce(pair.left.get()); }, 0);
    runtime.waitUntilParked(reader);
    auto writer =
        runtime.spawn([&] { return io::Write(pair.left.get(), data.data(), data.size()); }, 1);
    runtime.waitUntilParked(writer);
    Put(pair.right, "reply");
    CHECK(reader.join() == "reply");
    std::string received(data.size(), 0);
    const ssize_t size = recv(pair.right.get(), received.data(), received.size(), MSG_WAITALL);
    CHECK(size == writer.join());
}

TEST_CASE("socket pairs bounce a byte on 8 workers, each fiber on one thread", "[io]") {
    constexpr int kBounces = SYLAR_TSAN ? 50 : 300;
    TestRuntime runtime(8);
    std::vector<SocketPair> pairs;
    std::vector<TestFiber<int>> players;
    pairs.reserve(32);
    for (int i = 0; i < 32; ++i) pairs.push_back(MakePair(i % 2));
    for (const SocketPair& pair : pairs) {
        Put(pair.left, "o");
        for (const io::UniqueFd* end : {&pair.left, &pair.right}) {
            players.push_back(runtime.spawn([fd = end->get()] {
                const pid_t home = gettid();
                int good = 0;
                for (int i = 0; i < kBounces; ++i) {
                    good += ReadOnce(fd) == "o" && io::Write(fd, "o", 1) == 1 && gettid() == home;
                }
                return good;
            }));
        }
    }
    for (auto& player : players) CHECK(player.join() == kBounces);
}

TEST_CASE("a socket that is always ready does not starve a sleeper", "[io]") {
    TestRuntime runtime;
    const SocketPair pair = SocketPair::Unix();
    std::atomic<bool> woke{false};
    auto hog = runtime.spawn([&] {
        while (!woke) Put(pair.right, "x"), ReadOnce(pair.left.get());
    });
    CHECK(runtime.run([&] { return woke = static_cast<bool>(SleepFor(10ms)); }));
    hog.join();
}

TEST_CASE("poll waits for any of many descriptors, and reports one that is closed", "[io]") {
    TestRuntime runtime;
    std::vector<SocketPair> pairs;
    std::vector<pollfd> entries;
    entries.reserve(20);
    for (int i = 0; i < 20; ++i) {
        entries.push_back({pairs.emplace_back(SocketPair::Unix()).left.get(), POLLIN, 0});
    }
    CHECK(runtime.run([&] { return io::Poll(entries, 2ms); }) == 0);
    auto poller = runtime.spawn([&] { return io::Poll(entries, Deadline::Never()); });
    runtime.waitUntilParked(poller);
    const bool closes = GENERATE(false, true);
    closes ? pairs[13].left.reset() : Put(pairs[13].right, "x");
    CHECK(poller.join() == 1);
    CHECK(entries[13].revents == (closes ? POLLNVAL : POLLIN));
}

TEST_CASE("an event wakes one reader of many, who passes the turn on", "[io]") {
    TestRuntime runtime;
    const SocketPair pair = SocketPair::Unix(SOCK_DGRAM);
    std::vector<TestFiber<std::string>> readers;
    readers.reserve(50);
    for (int i = 0; i < 50; ++i) {
        readers.push_back(runtime.spawn([&] { return ReadOnce(pair.left.get()); }));
        runtime.waitUntilParked(readers.back());
    }
    const auto switches = [&] {
        return runtime.run([&] { return runtime.manager().stats().front().switches; });
    };
    const uint64_t before = switches();
    Put(pair.right, "first");
    CHECK(readers[0].join() == "first");
    CHECK(switches() - before < readers.size() / 2);

    // One event for two datagrams, which finds the next in line on its way out.
    runtime.run([&] { Put(pair.right, "next"), Put(pair.right, "next"), readers[1].cancel(); });
    std::multiset<std::string> results;
    const auto rest = std::span(readers).subspan(1);
    WaitUntil([&] { return std::ranges::count_if(rest, &TestFiber<std::string>::done) == 3; });
    for (auto& reader : rest) reader.cancel(), results.insert(reader.join());
    CHECK(results.count("next") == 2);
}

TEST_CASE("a shutdown ends the waits that the kernel ends only for blocking calls", "[io]") {
    TestRuntime runtime;
    const SocketPair pair = SocketPair::Unix(SOCK_DGRAM);
    const io::UniqueFd listener = UnixListener(1);
    const int mode = GENERATE(0, O_NONBLOCK);
    for (const int fd : {pair.left.get(), listener.get()}) fcntl(fd, F_SETFL, mode);
    auto reader = runtime.spawn([&] {
        char byte = 0;
        return detail::RecvHeld(pair.left.get(), &byte, 1, 0, Deadline::Never());
    });
    auto acceptor = runtime.spawn([&] {
        return io::Accept(listener.get(), nullptr, nullptr, 0, Deadline::Never()) < 0 ? errno : 0;
    });
    runtime.waitUntilParked(reader);
    runtime.waitUntilParked(acceptor);
    for (const int fd : {pair.left.get(), listener.get()}) shutdown(fd, SHUT_RD);
    CHECK(reader.join() == 0);
    CHECK(acceptor.join() == EINVAL);
    CHECK(ReadOnce(pair.left.get(), Deadline::Never()).empty());
}

TEST_CASE("revocation ends a connect that waits for room in a backlog", "[io]") {
    TestRuntime runtime;
    const io::UniqueFd listener = UnixListener(0);
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    auto* peer = reinterpret_cast<sockaddr*>(&address);
    REQUIRE(getsockname(listener.get(), peer, &size) == 0);
    const io::UniqueFd first(socket(AF_UNIX, SOCK_STREAM, 0));
    const io::UniqueFd second(socket(AF_UNIX, SOCK_STREAM, 0));
    REQUIRE(io::Connect(first.get(), peer, size) == 0);
    auto dialler =
        runtime.spawn([&] { return io::Connect(second.get(), peer, size) < 0 ? errno : 0; });
    runtime.waitUntilParked(dialler);
    io::Revoke(second.get());
    CHECK(dialler.join() == EBADF);
}

TEST_CASE("a reader does not spin on an error queue that nobody reads", "[io]") {
    const SocketPair pair = SocketPair::Tcp();
    const int stamps = SOF_TIMESTAMPING_TX_SCHED | SOF_TIMESTAMPING_SOFTWARE;
    REQUIRE(setsockopt(pair.left.get(), SOL_SOCKET, SO_TIMESTAMPING, &stamps, sizeof stamps) == 0);
    Put(pair.left, "stamped");
    REQUIRE(io::Wait(pair.left.get(), 0) == POLLERR);
    const auto countTries = [&] {
        int tries = 0;
        detail::FdCall(pair.left.get(), POLLIN, Deadline(50ms)).run([&] {
            return ++tries, detail::FailWith(EAGAIN);
        });
        return tries;
    };
    CHECK(TestRuntime().run(countTries) < 50);
    CHECK(countTries() < 50);
}

TEST_CASE("a call that is woken in vain again and again still ends at its deadline", "[io]") {
    const SocketPair pair = SocketPair::Unix();
    const auto errnoOfCall = [&] {
        const Deadline hopeless = 20s;
        detail::FdCall(pair.left.get(), POLLOUT, Deadline(5ms)).run([&] {
            return detail::FailWith(hopeless.expired() ? EIO : EAGAIN);
        });
        return errno;
    };
    CHECK(TestRuntime().run(errnoOfCall) == ETIMEDOUT);
    CHECK(errnoOfCall() == ETIMEDOUT);
}

TEST_CASE("the kernel is asked only once whether an array on the heap can be read", "[io]") {
    CHECK(RunProgram({BinPath("io_scenario"), "heap_parts"}).out == "11");
}

TEST_CASE("an attempt that a signal interrupts is made again", "[io]") {
    const SocketPair pair = SocketPair::Unix();
    int tries = 0;
    const auto attempt = [&] { return ++tries < 3 ? detail::FailWith(EINTR) : 7; };
    CHECK(detail::FdCall(pair.left.get(), POLLOUT, {}).run(attempt) == 7);
}

}  // namespace
}  // namespace sylar::test
