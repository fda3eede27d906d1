#include <unistd.h>

#include "sylar/base/parker.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/temp_dir.h"

using namespace sylar;
using namespace sylar::test;

namespace {

void EchoInIdleScope(ScriptedServer&, const Socket::ptr& client) {
    for (char byte;; client->send(&byte, 1)) {
        const ScriptedServer::IdleScope idle(client);
        if (client->recv(&byte, 1) <= 0) return;
    }
}

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

TEST_CASE("a stop refuses new clients and lets running handlers finish", "[stop]") {
    ServerRig rig([](ScriptedServer& server, const Socket::ptr& client) {
        ScriptedServer::EchoOnce(client);
        Receive(*client, 1);
        client->sendAll(server.isDraining() ? "draining" : "running");
    });
    const Socket::ptr client = rig.start().connect();
    REQUIRE(Echoes(*client));
    CHECK_FALSE(rig.server->isStop());

    rig.server->stop(1h);
    rig.server->stop(2h);
    CHECK(rig.server->join(30ms) == WaitError::timed_out);
    Settle(rig.manager);
    CHECK(ErrnoAfter(Dial({rig.address})) == ECONNREFUSED);
    client->sendAll("x");
    CHECK(Receive(*client) == "draining");
    CHECK(rig.server->join(kNetPatience));
    CHECK(rig.server->drains == 1);
    CHECK_FALSE(rig.server->start());
}

TEST_CASE("at the deadline handlers are cancelled, whatever they wait for", "[stop]") {
    std::atomic<int> ended{0};
    ServerRig rig(
        [&](ScriptedServer&, const Socket::ptr& client) {
            const std::string task = Receive(*client, 1);
            client->sendAll(task);
            if (task == "r") Receive(*client);
            if (task == "s") SleepFor(1h);
            while (task == "w" && client->sendAll(std::string(65536, 'x'))) {
            }
            ++ended;
        },
        {}, 2);
    rig.start();
    std::vector<Socket::ptr> clients;
    for (const char* task : {"r", "s", "w"}) {
        REQUIRE(Echoes(*clients.emplace_back(rig.connect()), task));
    }
    const auto start = Clock::now();
    rig.server->stop(1h);
    rig.server->stop(50ms);
    REQUIRE(rig.server->join(kNetPatience));
    CHECK(Clock::now() - start >= 50ms);
    CHECK(ended == 3);
}

TEST_CASE("a stop does not wait for idle connections", "[stop]") {
    ServerRig rig(GENERATE(&EchoInIdleScope, &ScriptedServer::EchoAndSuspend),
                  {.idleGrace = GENERATE(0ms, 30ms)});
    const Socket::ptr client = rig.start().connect();
    REQUIRE(Echoes(*client, "x"));
    rig.server->stop(1h);
    CHECK(rig.server->join(kNetPatience));
    CHECK(Receive(*client).empty());
    CHECK(rig.stats().timeouts == 0);
}

TEST_CASE("a request that comes within the grace is served", "[stop]") {
    ServerRig rig(GENERATE(&EchoInIdleScope, &ScriptedServer::EchoAndSuspend), {.idleGrace = 1h});
    const Socket::ptr client = rig.start().connect();
    REQUIRE(Echoes(*client, "x"));
    rig.server->stop(1h);
    CHECK(rig.server->join(30ms) == WaitError::timed_out);
    CHECK(Echoes(*client, "y"));
    rig.server->stop(Deadline::Immediate());
    CHECK(rig.server->join(kNetPatience));
}

TEST_CASE("clients that connected before the stop are served", "[stop]") {
    ServerRig rig;
    rig.start();
    std::vector<Socket::ptr> clients;
    // The acceptor has no turn between the connects and the stop.
    OnFiber(rig.manager, [&] {
        const ThreadBlockingScope noSwitch;
        while (clients.size() < 5) clients.push_back(rig.connect());
        rig.server->stop(1h);
    }).get();
    for (const Socket::ptr& client : clients) CHECK(Echoes(*client));
}

TEST_CASE("a server paused at its limit stops", "[stop]") {
    ServerRig rig(ScriptedServer::Echo, {.maxConnections = 1});
    const Socket::ptr served = rig.start().connect();
    const Socket::ptr queued = rig.connect();
    rig.waitUntil(&TcpServerStats::acceptPauses, 1);
    rig.server->stop(Deadline::Immediate());
    CHECK(rig.server->join(kNetPatience));
}

TEST_CASE("a server keeps itself alive until it has stopped, even from a handler", "[stop]") {
    IOManager manager(2, false);
    auto server = std::make_shared<ScriptedServer>(
        manager, [](ScriptedServer& self, const Socket::ptr&) { self.stop(); });
    REQUIRE((server->bind(Loopback()) && server->start()));
    const Address::ptr address = server->getSocks()[0]->getLocalAddress();
    const std::weak_ptr<TcpServer> watched = std::exchange(server, nullptr);
    CHECK_FALSE(watched.expired());
    ConnectedTo(address);
    WaitUntil([&] { return watched.expired(); });
}

TEST_CASE("a stop removes the server's socket file, and nobody else's", "[stop]") {
    const TempDir directory;
    const std::string path = directory.path("socket");
    ServerRig rig;
    rig.start(nullptr, std::make_shared<UnixAddress>(path));
    const std::string fate = GENERATE("own", "replaced", "shared");
    if (fate == "replaced")
        REQUIRE(rename(directory.write("other", "").c_str(), path.c_str()) == 0);
    if (fate == "shared") rig.server->shareListeners();
    rig.server->stop();
    CHECK(rig.server->join(kNetPatience));
    CHECK(PathExists(path) == (fate != "own"));
}

TEST_CASE("servers hand an adopted listener on without losing a client", "[stop]") {
    const TempDir directory;
    const Socket::ptr shared = Listening(
        GENERATE(true, false) ? Loopback() : std::make_shared<UnixAddress>(directory.path("s")));
    const Address::ptr address = shared->getLocalAddress();
    std::atomic<bool> loading{true};
    auto failures = std::async(std::launch::async, [&] {
        int failed = 0;
        for (int i = 0; loading && i < 20000; ++i) failed += !Echoes(*ConnectedTo(address));
        return failed;
    });
    const auto adopt = [&] {
        auto rig = std::make_unique<ServerRig>();
        Expect(rig->server->adopt(dup(shared->getSocket())) && rig->server->start(), "adopt");
        return rig;
    };
    for (int generation = 0; generation < 20; ++generation) {
        const auto rig = adopt();
        WaitUntil([&] { return rig->stats().accepts >= 3; });
        rig->server->stop(1h);
        CHECK(rig->server->join(kNetPatience));
    }
    const auto last = adopt();
    loading = false;
    CHECK(failures.get() == 0);
}
