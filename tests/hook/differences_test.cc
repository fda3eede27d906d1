// Where a hooked call differs from a thread's on purpose, and where it must not park at all.
#include <arpa/inet.h>
#include <poll.h>

#include <csignal>
#include <latch>

#include "sylar/config.h"
#include "sylar/hook.h"
#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/socket_pair.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

using namespace std::chrono_literals;

int ErrnoOf(long result) { return result < 0 ? errno : 0; }

int ErrnoOfRead(int fd) {
    char byte = 0;
    return ErrnoOf(read(fd, &byte, 1));
}

/// Whether another fiber gets a turn during `call`, which runs on a fiber.
template <class Call>
bool Switches(Call call) {
    TestRuntime runtime;
    return runtime.run([&] {
        auto ran = std::make_shared<bool>(false);
        IOManager::GetThis()->schedule([ran] { *ran = true; });
        call();
        return *ran;
    });
}

/// A blocking TCP listener on loopback.
struct Listening {
    explicit Listening(int backlog) {
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        socklen_t size = sizeof address;
        REQUIRE((bind(fd.get(), generic, size) == 0 && listen(fd.get(), backlog) == 0 &&
                 getsockname(fd.get(), generic, &size) == 0));
    }
    const sockaddr* peer() const { return reinterpret_cast<const sockaddr*>(&address); }

    UniqueFd fd{socket(AF_INET, SOCK_STREAM, 0)};
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

}  // namespace

TEST_CASE("releasing a number wakes its reader with EBADF, and the peer sees the end", "[hook]") {
    const int way = GENERATE(range(0, 4));
    TestRuntime runtime;
    SocketPair sockets = SocketPair::Tcp();
    const int fd = sockets.left.release();
    auto reader = runtime.spawn([&] { return ErrnoOfRead(fd); });
    runtime.waitUntilParked(reader);
    if (way == 0) close(fd);
    if (way == 1) close_range(fd, fd, 0);
    if (way == 2) fclose(fdopen(fd, "r"));
    const UniqueFd replaced(way == 3 ? dup2(STDERR_FILENO, fd) : -1);
    CHECK(reader.join() == EBADF);
    char byte = 0;
    CHECK(read(sockets.right.get(), &byte, 1) == 0);
}

TEST_CASE("a reader that tries again during a close is not left waiting", "[hook]") {
    TestRuntime runtime;
    for (int round = 0; round < 200; ++round) {
        SocketPair sockets = SocketPair::Unix();
        auto reader = runtime.spawn([fd = sockets.left.get(), round] {
            ErrnoOfRead(fd);
            pollfd entry{fd, POLLIN, 0};
            return round % 2 ? ErrnoOfRead(fd) == EBADF : poll(&entry, 1, -1) == 1;
        });
        runtime.waitUntilParked(reader);
        sockets.left.reset();
        REQUIRE(reader.join());
    }
}

TEST_CASE("a cancelled fiber's waits all fail, also after it has ignored one", "[hook]") {
    TestRuntime runtime;
    const SocketPair sockets = SocketPair::Tcp();
    const Listening listener(1);
    auto fiber = runtime.spawn([&] {
        pollfd entry{sockets.left.get(), POLLIN, 0};
        return std::vector{ErrnoOfRead(entry.fd), ErrnoOf(usleep(60'000'000)),
                           ErrnoOf(poll(&entry, 1, -1)),
                           ErrnoOf(select(0, nullptr, nullptr, nullptr, nullptr)),
                           ErrnoOf(accept(listener.fd.get(), nullptr, nullptr))};
    });
    runtime.waitUntilParked(fiber);
    fiber.cancel();
    CHECK(fiber.join() == std::vector(5, ECANCELED));
}

TEST_CASE("a deadline scope ends a hooked wait with ETIMEDOUT", "[hook]") {
    const SocketPair sockets = SocketPair::Tcp();
    const auto errors = TestRuntime().run([&] {
        const DeadlineScope scope(5ms);
        return std::vector{ErrnoOfRead(sockets.left.get()), ErrnoOf(poll(nullptr, 0, -1))};
    });
    CHECK(errors == std::vector(2, ETIMEDOUT));
}

TEST_CASE("a signal does not interrupt a parked fiber", "[hook]") {
    static std::atomic<bool> handled;
    handled = false;
    struct sigaction action {};
    struct sigaction previous {};
    action.sa_handler = [](int) { handled = true; };
    sigaction(SIGUSR1, &action, &previous);
    TestRuntime runtime;
    const SocketPair sockets = SocketPair::Tcp();
    auto reader = runtime.spawn([&] { return ErrnoOfRead(sockets.left.get()); });
    runtime.waitUntilParked(reader);
    tgkill(getpid(), runtime.manager().threadIds()[0], SIGUSR1);
    WaitUntil([] { return handled.load(); });
    CHECK(write(sockets.right.get(), "x", 1) == 1);
    CHECK(reader.join() == 0);
    sigaction(SIGUSR1, &previous, nullptr);
}

TEST_CASE("a signal handler that has interrupted a fiber never switches", "[hook]") {
    static const SocketPair pipe = SocketPair::Pipe();
    const auto previous = std::signal(SIGUSR1, [](int) {
        usleep(100);
        poll(nullptr, 0, 1);
        // More calls than a fiber may make before it has to yield.
        for (int call = 0; call < 100; ++call) std::ignore = write(pipe.right.get(), "x", 1);
    });
    CHECK_FALSE(Switches([] { raise(SIGUSR1); }));
    CHECK(Switches([] { raise(SIGUSR1), usleep(100); }));
    std::signal(SIGUSR1, previous);
}

TEST_CASE("a signal handler may close the socket that its thread is using", "[hook]") {
    static std::atomic<int> victim;
    const auto previous = std::signal(SIGUSR1, [](int) { close(victim); });
    TestRuntime runtime;
    for (int round = 0; round < 30; ++round) {
        SocketPair sockets = SocketPair::Unix();
        victim = sockets.left.release();
        std::atomic<bool> started{false};
        auto spinner = runtime.spawn([&] {
            char byte = 0;
            while (ErrnoOf(recv(victim, &byte, 1, MSG_DONTWAIT)) == EAGAIN) started = true;
            return errno;
        });
        WaitUntil([&] { return started.load(); });
        tgkill(getpid(), runtime.manager().threadIds()[0], SIGUSR1);
        REQUIRE(spinner.join() == EBADF);
    }
    std::signal(SIGUSR1, previous);
}

TEST_CASE("hooks can be switched off for a fiber or a thread", "[hook]") {
    CHECK(Switches([] { usleep(100); }));
    CHECK_FALSE(Switches([] { HooksOffScope(), usleep(100); }));
    CHECK_FALSE(Switches([] { set_hook_enable(false), usleep(100), set_hook_enable(true); }));

    TestRuntime runtime;
    Channel<int> release(1);
    auto off = runtime.spawn([&] {
        const HooksOffScope scope;
        release.pop().value();
        return is_hook_enable();
    });
    runtime.waitUntilParked(off);
    CHECK(runtime.run(is_hook_enable));
    release.push(1).value();
    CHECK_FALSE(off.join());
}

TEST_CASE("calls before main and during an exit from a fiber go to libc", "[hook]") {
    const Outcome outcome = RunProgram({BinPath("exit_from_fiber")});
    CHECK(outcome.out == "before main\nexit handler\n");
    CHECK(outcome.exitCode == 7);
}

TEST_CASE("waits until a time of day follow a clock that is set forward", "[hook]") {
    CHECK(RunProgram({BinPath("clock_set_forward")}).out ==
          "Connection timed out\nConnection timed out\nSuccess\nConnection timed out\n");
}

TEST_CASE("connect_with_timeout gives up on a listener that does not answer", "[hook]") {
    const Listening full(0);
    const auto errors = TestRuntime().run([&] {
        std::vector<UniqueFd> clients;
        int error = 0;
        while (error == 0 && clients.size() < 10) {
            const int fd = clients.emplace_back(socket(AF_INET, SOCK_STREAM, 0)).get();
            error = ErrnoOf(connect_with_timeout(fd, full.peer(), sizeof full.address, 30));
        }
        return error;
    });
    CHECK(errors == ETIMEDOUT);
}

TEST_CASE("connects that are cancelled do not disturb fresh ones", "[hook]") {
    const Listening listener(1024);
    TestRuntime runtime(2);
    const auto dial = [&] {
        const UniqueFd fd(socket(AF_INET, SOCK_STREAM, 0));
        if (connect(fd.get(), listener.peer(), sizeof listener.address) != 0) return errno;
        sockaddr_in peer{};
        socklen_t size = sizeof peer;
        return ErrnoOf(getpeername(fd.get(), reinterpret_cast<sockaddr*>(&peer), &size));
    };
    for (int round = 0; round < 50; ++round) {
        auto doomed = runtime.spawn(dial);
        auto fresh = runtime.spawn(dial);
        doomed.cancel();
        const int error = doomed.join();
        REQUIRE((error == 0 || error == ECANCELED));
        REQUIRE(fresh.join() == 0);
    }
}

TEST_CASE("closing a shared listener wakes all the acceptors that one client roused", "[hook]") {
    Listening listener(8);
    const UniqueFd duplicate(dup(listener.fd.get()));
    TestRuntime runtime(2);
    std::atomic<int> accepted{0};
    const auto serve = [&, fd = listener.fd.get()] {
        while (UniqueFd(accept(fd, nullptr, nullptr))) ++accepted;
        return errno;
    };
    std::vector<TestFiber<int>> acceptors;
    acceptors.reserve(4);
    for (int i = 0; i < 4; ++i) acceptors.push_back(runtime.spawn(serve, i % 2));
    for (int round = 1; round <= 20; ++round) {
        const UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
        REQUIRE(connect(client.get(), listener.peer(), sizeof listener.address) == 0);
        WaitUntil([&] { return accepted == round; });
    }
    listener.fd.reset();
    for (auto& acceptor : acceptors) CHECK(acceptor.join() == EBADF);
}

TEST_CASE("an acceptor whose client goes to another while the pool is busy can be cancelled",
          "[hook]") {
    const Listening listener(8);
    const UniqueFd duplicate(dup(listener.fd.get()));
    TestRuntime runtime;
    std::latch gate(1);
    const size_t threads = Config::Lookup<uint32_t>("offload.max_threads")->getValue();
    for (size_t i = 0; i < threads; ++i) {
        runtime.manager().schedule([&] { OffloadBorrowing([&] { gate.wait(); }); });
    }
    WaitUntil([&] { return GetOffloadLoad().running == threads; });

    auto acceptor =
        runtime.spawn([&] { return ErrnoOf(accept(listener.fd.get(), nullptr, nullptr)); });
    const UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
    CHECK(connect(client.get(), listener.peer(), sizeof listener.address) == 0);
    WaitUntil([] { return GetOffloadLoad().queued == 1; });
    CHECK(UniqueFd(accept(duplicate.get(), nullptr, nullptr)));
    gate.count_down();
    acceptor.cancel();
    CHECK(acceptor.join() == ECANCELED);
    runtime.manager().stop();
}

}  // namespace sylar::test
