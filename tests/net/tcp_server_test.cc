#include <sys/resource.h>

#include <map>

#include "sylar/base/parker.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/temp_dir.h"

using namespace sylar;
using namespace sylar::test;
using Stats = TcpServerStats;

namespace {

// Answers each byte with the id of the thread that read it.
void TellThread(ScriptedServer& server, const Socket::ptr& client) {
    char byte;
    const int thread = GetThreadId();
    if (client->recv(&byte, 1) == 1 && client->send(&thread, sizeof thread) > 0) {
        server.resumeWhenReadable(client);
    }
}

int AskThread(Socket& client) {
    int thread = 0;
    Expect(client.sendAll("?") && client.recv(&thread, sizeof thread, MSG_WAITALL) > 0, "ask");
    return thread;
}

// Leaves the process no descriptor to open.
class NoMoreDescriptors {
public:
    NoMoreDescriptors() {
        getrlimit(RLIMIT_NOFILE, &m_before);
        const rlim_t lowestFree = Socket(AF_INET, SOCK_DGRAM).getSocket();
        const rlimit exhausted{lowestFree, m_before.rlim_max};
        Expect(setrlimit(RLIMIT_NOFILE, &exhausted) == 0, "setrlimit");
    }
    ~NoMoreDescriptors() { setrlimit(RLIMIT_NOFILE, &m_before); }

private:
    rlimit m_before{};
};

}  // namespace

TEST_CASE("a server listens on several addresses and counts its traffic", "[server]") {
    const TempDir directory;
    ServerRig rig;
    REQUIRE(rig.server->bind(std::make_shared<UnixAddress>(directory.path("socket"))));
    rig.start();
    for (const Socket::ptr& listener : rig.server->getSocks()) {
        CHECK(Echoes(*ConnectedTo(listener->getLocalAddress()), "12345"));
    }
    rig.waitUntil(&Stats::connections, 0);
    CHECK(rig.stats().accepts == 2);
    CHECK(rig.stats().bytesReceived == 10);
    CHECK(rig.stats().bytesSent == 10);
    CHECK_THAT(rig.server->toString(), Containing(directory.path("socket")));
}

TEST_CASE("set-up that cannot work fails with the cause", "[server]") {
    ServerRig rig;
    CHECK_FALSE(rig.server->start());
    CHECK_THAT(rig.server->getError().message, Containing("no address"));

    const Socket::ptr taken = Listening();
    std::vector<Address::ptr> failures;
    CHECK(ErrnoAfter(rig.server->bind({taken->getLocalAddress(), Loopback()}, failures)) ==
          EADDRINUSE);
    CHECK(failures.size() == 1);
    CHECK(rig.server->getSocks().empty());
    CHECK(rig.server->getError().message ==
          "listen on " + taken->getLocalAddress()->toString() + ": Address already in use");
    CHECK_FALSE(rig.server->bind(nullptr));
    CHECK_FALSE(rig.server->adopt(Socket(AF_INET, SOCK_STREAM).getSocket()));
    CHECK_THAT(rig.server->getError().message, Containing("not listening"));

    REQUIRE(rig.server->bind(Loopback(), true));
    CHECK_FALSE(rig.server->start());
    CHECK_THAT(rig.server->getError().message, Containing("needs a certificate"));
}

TEST_CASE("connections spread over the workers, and each stays on its own", "[server]") {
    using Placement = TcpServerOptions::Placement;
    const Placement placement = GENERATE(Placement::by_load, Placement::reuse_port);
    ServerRig rig(TellThread, {.placement = placement}, 3);
    rig.start();
    for (const int thread : rig.manager.threadIds()) Settle(rig.manager, thread);

    std::map<int, std::vector<Socket::ptr>> byThread;
    for (int i = 0; i < 90; ++i) {
        const Socket::ptr client = rig.connect();
        byThread[AskThread(*client)].push_back(client);
    }
    CHECK(byThread.size() == 3);
    for (const auto& [thread, clients] : byThread) {
        if (placement == Placement::by_load) CHECK(clients.size() == 30);
        for (const Socket::ptr& client : clients) REQUIRE(AskThread(*client) == thread);
    }
}

TEST_CASE("a connection resumes at home after its handler has moved away", "[server]") {
    IOManager away(1, false);
    ServerRig rig(
        [&](ScriptedServer& server, const Socket::ptr& client) {
            TellThread(server, client);
            away.switchTo();
        },
        {}, 2);
    const Socket::ptr client = rig.start().connect();
    const int home = AskThread(*client);
    for (int i = 0; i < 20; ++i) CHECK(AskThread(*client) == home);
    client->close();
    rig.waitUntil(&Stats::connections, 0);
}

TEST_CASE("nothing is placed on a calling thread that is not working yet", "[server]") {
    using Placement = TcpServerOptions::Placement;
    IOManager manager(2, true);
    const auto server = std::make_shared<ScriptedServer>(manager, ScriptedServer::Echo);
    server->setOptions({.placement = GENERATE(Placement::by_load, Placement::reuse_port)});
    REQUIRE((server->bind(Loopback()) && server->start()));
    std::vector<Socket::ptr> clients;
    while (clients.size() < 16) {
        clients.push_back(ConnectedTo(server->getSocks()[0]->getLocalAddress()));
        CHECK(Echoes(*clients.back()));
    }
    server->stop(Deadline::Immediate());
    CHECK(server->join(kNetPatience));
}

TEST_CASE("a handler that throws costs only its own connection", "[server]") {
    ServerRig rig([](ScriptedServer& server, const Socket::ptr& client) {
        const std::string command = Receive(*client, 4);
        if (!command.empty()) server.resumeWhenReadable(client);
        if (command == "oops") throw std::runtime_error("a planted failure");
        client->sendAll(command);
    });
    const Socket::ptr bystander = rig.start().connect();
    CHECK(Echoes(*bystander));
    CHECK_FALSE(Echoes(*rig.connect(), "oops"));
    CHECK(Echoes(*bystander));
    rig.waitUntil(&Stats::connections, 1);
    CHECK(rig.stats().handlerErrors == 1);
}

TEST_CASE("a handler can answer after the client's half-close, or keep the socket", "[server]") {
    std::promise<Socket::ptr> kept;
    ServerRig rig([&](ScriptedServer&, const Socket::ptr& client) {
        client->sendAll("got " + Receive(*client));
        kept.set_value(client);
    });
    const Socket::ptr client = rig.start().connect();
    client->sendAll("all");
    client->shutdownWrite();
    const Socket::ptr socket = kept.get_future().get();
    rig.waitUntil(&Stats::connections, 0);
    socket->sendAll(" and more");
    socket->close();
    CHECK(Receive(*client) == "got all and more");
}

TEST_CASE("at the limit accepting pauses, on every address, until a client leaves", "[server]") {
    ServerRig rig(GENERATE(&ScriptedServer::Echo, &ScriptedServer::EchoAndSuspend),
                  {.maxConnections = 2});
    REQUIRE(rig.server->bind(Loopback()));
    const Socket::ptr first = rig.start().connect();
    const Socket::ptr second = rig.connect();
    REQUIRE((Echoes(*first) && Echoes(*second)));

    const Socket::ptr third =
        ConnectedTo(rig.server->getSocks()[GENERATE(0, 1)]->getLocalAddress());
    third->sendAll("x");
    char byte;
    CHECK(ErrnoAfter(third->recv(&byte, 1, 30ms)) == ETIMEDOUT);
    CHECK(rig.stats().connections == 2);
    CHECK(rig.stats().acceptPauses > 0);
    first->close();
    CHECK(third->recv(&byte, 1) == 1);
    CHECK(rig.stats().refusals == 0);
}

TEST_CASE("at the limit a server can refuse instead", "[server]") {
    ServerRig rig(ScriptedServer::Echo,
                  {.maxConnections = 1, .whenFull = TcpServerOptions::WhenFull::refuse});
    const Socket::ptr first = rig.start().connect();
    REQUIRE(Echoes(*first));
    CHECK(Receive(*rig.connect()).empty());
    CHECK(rig.stats().refusals == 1);
    CHECK(Echoes(*first));
}

TEST_CASE("without descriptors the server waits instead of spinning", "[server]") {
    ServerRig rig;
    const Socket::ptr served = rig.start().connect();
    REQUIRE(Echoes(*served));
    const Socket::ptr waiting = Socket::CreateTCPSocket();
    waiting->setRecvTimeout(kNetPatience);
    clockid_t workerClock{};
    OnFiber(rig.manager, [&] { pthread_getcpuclockid(pthread_self(), &workerClock); }).get();
    const auto workerTime = [&] {
        timespec time{};
        clock_gettime(workerClock, &time);
        return time.tv_sec * 1s + time.tv_nsec * 1ns;
    };
    {
        const NoMoreDescriptors exhausted;
        CHECK(ErrnoAfter(Socket::CreateTCPSocket()->connect(rig.address)) == EMFILE);
        REQUIRE(waiting->connect(rig.address));
        rig.waitUntil(&Stats::acceptPauses, 1);
        const auto before = workerTime();
        std::this_thread::sleep_for(200ms);
        CHECK(workerTime() - before < 20ms);
        CHECK(Echoes(*served));
    }
    CHECK(Echoes(*waiting));
}

TEST_CASE("a silent client is closed at the idle timeout", "[server]") {
    ServerRig rig(GENERATE(&ScriptedServer::Echo, &ScriptedServer::EchoAndSuspend),
                  {.idleTimeout = 50ms});
    const auto start = Clock::now();
    const Socket::ptr client = rig.start().connect();
    client->sendAll("x");
    Receive(*client);
    CHECK(Clock::now() - start >= 50ms);
    CHECK(rig.stats().timeouts == 1);
}

TEST_CASE("each suspension has its own timeout, longer or shorter than the last", "[server]") {
    ServerRig rig([](ScriptedServer& server, const Socket::ptr& client) {
        const std::string wish = Receive(*client, 1);
        if (wish.empty()) return;
        // Waiting for the next wish here makes sure that it is in time.
        client->sendAll(wish);
        if (wish == "b") io::Wait(client->getSocket(), POLLIN);
        server.resumeWhenReadable(client, wish == "l" ? 1h : 30ms);
    });
    const Socket::ptr client = rig.start().connect();
    REQUIRE((Echoes(*client, "b") && Echoes(*client, "l")));
    char byte;
    CHECK(ErrnoAfter(client->recv(&byte, 1, 100ms)) == ETIMEDOUT);
    CHECK(Echoes(*client, "s"));
    CHECK(Receive(*client).empty());
    CHECK(rig.stats().timeouts == 1);
}

TEST_CASE("suspended connections hold no fiber, and end when either side closes", "[server]") {
    Socket::ptr last;
    ServerRig rig([&](ScriptedServer& server, const Socket::ptr& client) {
        last = client;
        ScriptedServer::EchoAndSuspend(server, client);
    });
    rig.start();
    std::vector<Socket::ptr> clients;
    while (clients.size() < 50) REQUIRE(Echoes(*clients.emplace_back(rig.connect())));
    rig.waitUntil(&Stats::idleConnections, 50);
    CHECK(rig.manager.stats()[0].fibers < 10);

    OnFiber(rig.manager, [&] { last->close(); }).get();
    rig.waitUntil(&Stats::connections, 49);
    Reset(*clients[0]);
    clients.clear();
    rig.waitUntil(&Stats::connections, 0);
    CHECK(rig.stats().idleConnections == 0);
}

TEST_CASE("a client that never reads is closed at the write timeout", "[server]") {
    ServerRig rig(
        [](ScriptedServer&, const Socket::ptr& client) {
            const std::string block(65536, 'x');
            while (client->sendAll(block)) {
            }
        },
        {.writeTimeout = 30ms});
    const Socket::ptr client = rig.start().connect();
    rig.waitUntil(&Stats::timeouts, 1);
    rig.waitUntil(&Stats::connections, 0);
}

TEST_CASE("a connection that always has input does not starve the others", "[server]") {
    ServerRig rig([](ScriptedServer& server, const Socket::ptr& client) {
        if (Receive(*client, 1) != "!") return ScriptedServer::Echo(server, client);
        // Its own datagrams keep this fiber from ever having to wait.
        const Socket::ptr loop = Socket::CreateUDPSocket();
        loop->bind(Loopback());
        loop->connect(loop->getLocalAddress());
        client->sendAll("!");
        for (char byte = 0; !server.isDraining(); loop->recv(&byte, 1)) loop->send(&byte, 1);
    });
    REQUIRE(Echoes(*rig.start().connect(), "!"));
    const Socket::ptr other = rig.connect();
    other->sendAll("-");
    for (int i = 0; i < 20; ++i) REQUIRE(Echoes(*other));
}
