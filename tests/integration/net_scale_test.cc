// A TcpServer under crowds and overload. The clients are in a child process, so that the
// descriptors and the memory that are measured here are the server's alone.
#include <sys/resource.h>
#include <sys/wait.h>

#include "sylar/send_queue.h"
#include "sylar/streams/buffered_stream.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/memory.h"
#include "tests/support/resources.h"
#include "tests/support/subprocess.h"

namespace sylar::test {
namespace {

using Stats = TcpServerStats;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = kKiB * kKiB;

// Both ways to serve: one keeps its fiber, and the other gives it back after each request.
void EchoEitherWay(ScriptedServer& server, const Socket::ptr& client) {
    const auto peer = std::static_pointer_cast<IPAddress>(client->getRemoteAddress());
    (peer->getPort() & 2 ? ScriptedServer::Echo : ScriptedServer::EchoAndSuspend)(server, client);
}

// Runs clients in a child. A failed `Expect` there ends it with the reason.
Outcome RunClients(const std::function<void()>& clients) {
    return Subprocess(clients).wait(std::chrono::minutes(4));
}

void LeaveAtRandom(Socket& client, std::mt19937& random) {
    const unsigned way = random() % 5;
    if (way >= 1) Expect(client.sendAll("request"), "send");
    if (way >= 3) Expect(Receive(client, 7) == "request", "echo");
    if (way == 2) client.shutdownWrite();
    if (way != 4) Reset(client);
}

void ComeAndGo(const Address::ptr& address, size_t count) {
    constexpr size_t kAtOnce = 100;
    std::mt19937 random(count);
    for (size_t done = 0; done < count; done += kAtOnce) {
        std::vector<Socket::ptr> clients(kAtOnce);
        for (Socket::ptr& client : clients) client = ConnectedTo(address);
        for (const Socket::ptr& client : clients) LeaveAtRandom(*client, random);
    }
}

}  // namespace

TEST_CASE("15,000 connections are held while a few are active", "[scale]") {
    constexpr size_t kHeld = 15000;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 17500;  // The default connection limit is seven eighths of it.
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);

    const bool keepsFibers = GENERATE(false, true);
    ServerRig rig(keepsFibers ? ScriptedServer::Echo : ScriptedServer::EchoAndSuspend, {}, 2);
    rig.start();
    const size_t before = HeapInUse();
    const size_t residentBefore = MemoryInUse();
    Subprocess crowd([&] {
        std::vector<Socket::ptr> clients(kHeld);
        for (Socket::ptr& client : clients) client = ConnectedTo(rig.address);
        for (const Socket::ptr& client : clients) Expect(client->sendAll("hello"), "send");
        for (const Socket::ptr& client : clients) Expect(Receive(*client, 5) == "hello", "echo");
        raise(SIGSTOP);
        for (const Socket::ptr& client : clients) Expect(client->sendAll("again"), "send");
        for (const Socket::ptr& client : clients) Expect(Receive(*client, 5) == "again", "echo");
        for (const Socket::ptr& client : clients) Reset(*client);
    });
    siginfo_t state{};
    REQUIRE(waitid(P_PID, crowd.pid(), &state, WSTOPPED | WEXITED | WNOWAIT) == 0);
    INFO(crowd.err());
    REQUIRE(state.si_code == CLD_STOPPED);

    const size_t heapEach = (HeapInUse() - before) / kHeld;
    const size_t residentEach = (MemoryInUse() - residentBefore) / kHeld;
    std::printf("%s: %zu bytes of heap and %zu resident for each connection\n",
                keepsFibers ? "With a fiber" : "Suspended", heapEach, residentEach);
    CHECK(heapEach < 768);
    if (keepsFibers) CHECK(residentEach < 12 * kKiB);
    if (!keepsFibers) WaitUntil([] { return Fiber::TotalFibers() < 100; });
    for (int active = 0; active < 5; ++active) {
        const Socket::ptr client = rig.connect();
        for (int i = 0; i < 100; ++i) REQUIRE(Echoes(*client, RandomBytes(1000, i)));
    }
    rig.waitUntil(&Stats::connections, kHeld);
    CHECK(rig.stats().acceptPauses == 0);

    crowd.signal(SIGCONT);
    CHECK(crowd.wait().exitCode == 0);
    rig.waitUntil(&Stats::connections, 0);
}

TEST_CASE("a flooder and a client that never reads cost bounded memory, and starve nobody",
          "[scale]") {
    using Overflow = SendQueueOptions::Overflow;
    const Overflow overflow = GENERATE(Overflow::push_back, Overflow::drop_client);
    // Echoes lines through a queue, except those that start with '#'.
    ServerRig rig([overflow](ScriptedServer&, const Socket::ptr& client) {
        SendQueue replies(client, {.highWaterMark = kMiB, .overflow = overflow});
        BufferedStream input(client);
        while (const auto line = input.readLine(4 * kKiB)) {
            if (!line->starts_with('#') && !replies.push(std::string(*line) + '\n')) return;
        }
    });
    const Socket::ptr polite = rig.start().connect();
    const size_t before = HeapInUse();
    const auto flood = [&](char letter) {
        const Socket::ptr client = rig.connect();
        std::string lines;
        while (lines.size() < kMiB) lines += std::string(999, letter) + '\n';
        while (client->sendAll(lines, -1s)) {
        }
    };
    Subprocess flooder([&] { flood('#'); });
    const Subprocess deaf([&] { flood('x'); });

    size_t most = 0;
    const auto isOverloaded = [&] {
        const Stats stats = rig.stats();
        const bool held = stats.sendBacklog > kMiB / 4 || stats.slowClientDrops == 1;
        return held && stats.bytesReceived > 200 * kMiB;
    };
    const Deadline end = 2min;
    for (int served = 0; served < 100 || !isOverloaded(); ++served) {
        if (end.expired() || !Echoes(*polite, "still there?\n")) FAIL("after " << served);
        most = std::max(most, HeapInUse());
    }
    CHECK(flooder.running());
    CHECK(most - before < kMiB + kMiB / 2);
    CHECK(rig.stats().sendBacklog <= kMiB);
    CHECK(rig.stats().slowClientDrops == (overflow == Overflow::drop_client ? 1 : 0));
}

TEST_CASE("200,000 connections with random resets leak nothing", "[scale]") {
    constexpr size_t kWarmUp = 2000;
    constexpr size_t kConnections = 200000;
    ServerRig rig(EchoEitherWay, {}, 2);
    rig.start();
    const auto serve = [&](size_t count) {
        const uint64_t accepts = rig.stats().accepts + count;
        const Outcome clients = RunClients([&] { ComeAndGo(rig.address, count); });
        INFO(clients.err);
        REQUIRE(clients.exitCode == 0);
        rig.waitUntil(&Stats::accepts, accepts);
        rig.waitUntil(&Stats::connections, 0);
    };
    const auto fibers = [&] {
        const std::vector<WorkerStats> workers = rig.manager.stats();
        return workers[0].fibers + workers[1].fibers;
    };
    constexpr uint64_t kAcceptorAndKeeper = 2;
    const size_t descriptors = OpenDescriptorCount();
    serve(kWarmUp);
    const size_t heap = HeapInUse();
    const size_t resident = MemoryInUse();

    serve(kConnections);
    CHECK(OpenDescriptorCount() == descriptors);
    WaitUntil([&] { return fibers() == kAcceptorAndKeeper; });
    // The workers' spare tasks fit in this; the smallest allocation, lost once in six, does not.
    CHECK(HeapInUse() < heap + kMiB);
    WaitUntil([&] { return MemoryInUse() < resident + 2 * kMiB; });
    CHECK(rig.stats().handlerErrors == 0);
}

}  // namespace sylar::test
