#include <fcntl.h>
#include <netinet/tcp.h>

#include <csignal>

#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/temp_dir.h"

using namespace sylar;
using namespace sylar::test;

namespace {

// A listener whose queue is full, so that the kernel ignores further attempts.
struct DeafListener {
    explicit DeafListener(const Address::ptr& where = Loopback())
        : listener(Listening(where, 0)), address(listener->getLocalAddress()) {
        filler = ConnectedTo(address);
        Expect(io::Wait(listener->getSocket(), POLLIN, kNetPatience) > 0, "fill the queue");
    }

    Socket::ptr listener;
    Address::ptr address;
    Socket::ptr filler;
};

// A port that is ours, and refuses connections.
Socket::ptr BoundOnly() {
    Socket::ptr socket = Socket::CreateTCPSocket();
    Expect(socket->bind(Loopback()), "bind");
    return socket;
}

}  // namespace

TEST_CASE("stream sockets of each family carry data and half-close", "[socket]") {
    const TempDir directory;
    const std::string family = GENERATE("127.0.0.1", "::1", "unix");
    Address::ptr address = std::make_shared<UnixAddress>(directory.path("socket"));
    if (family != "unix") address = IPAddress::Create(family.c_str());
    if (family == "::1" && !Socket::CreateTCP(address)->bind(address)) {
        WARN("this machine has no IPv6 loopback");
        return;
    }
    const ConnectedPair pair(address);
    CHECK(*pair.server->getRemoteAddress() == *pair.client->getLocalAddress());
    CHECK(*pair.client->getRemoteAddress() == *pair.server->getLocalAddress());

    REQUIRE(pair.client->sendAll("question"));
    REQUIRE(pair.client->shutdownWrite());
    CHECK(Receive(*pair.server) == "question");
    REQUIRE(pair.server->sendAll("answer"));
    CHECK(pair.server->close());
    CHECK(Receive(*pair.client) == "answer");
    CHECK(pair.server->getSocket() == -1);
    CHECK(ErrnoAfter(pair.server->sendAll("more")) == EBADF);
}

TEST_CASE("descriptors are close-on-exec and do not delay small writes", "[socket]") {
    const ConnectedPair pair;
    for (const Socket::ptr& socket : {pair.client, pair.server}) {
        int noDelay = 0;
        CHECK(socket->getOption(IPPROTO_TCP, TCP_NODELAY, noDelay));
        CHECK(noDelay == 1);
        CHECK(fcntl(socket->getSocket(), F_GETFD) == FD_CLOEXEC);
    }
}

TEST_CASE("a timeout belongs to its call", "[socket]") {
    IOManager manager(1, false);
    const ConnectedPair pair;
    const bool onFiber = GENERATE(true, false);
    const auto receive = [&](Timeout timeout, int flags = 0) {
        const auto call = [=, &pair] {
            char byte;
            return ErrnoAfter(pair.server->recv(&byte, 1, flags, timeout));
        };
        return onFiber ? OnFiber(manager, call) : std::async(std::launch::async, call);
    };
    SECTION("zero tries once") {
        pair.server->setRecvTimeout(-1);
        CHECK(receive(0ms).get() == ETIMEDOUT);
        CHECK(receive({}, MSG_DONTWAIT).get() == EAGAIN);
        pair.client->sendAll("x");
        REQUIRE(io::Wait(pair.server->getSocket(), POLLIN, kNetPatience) > 0);
        CHECK(receive(0ms).get() == 0);
        CHECK(ErrnoAfter(Listening()->accept(0ms)) == ETIMEDOUT);
    }
    SECTION("positive is a deadline") {
        pair.server->setRecvTimeout(0);
        const auto start = Clock::now();
        CHECK(receive(30ms).get() == ETIMEDOUT);
        CHECK(Clock::now() - start >= 30ms);
        CHECK(pair.server->getRecvTimeout() == -1);
    }
    SECTION("negative outlasts the socket's own timeout") {
        REQUIRE(pair.server->setOption(SOL_SOCKET, SO_RCVTIMEO, timeval{0, 2000}));
        CHECK(receive({}).get() == ETIMEDOUT);
        auto waiting = receive(-1ms);
        CHECK(waiting.wait_for(30ms) == std::future_status::timeout);
        pair.client->sendAll("x");
        CHECK(waiting.get() == 0);
    }
}

TEST_CASE("a write that runs out of time reports what it has sent", "[socket]") {
    const ConnectedPair pair;
    pair.client->setOption(SOL_SOCKET, SO_SNDBUF, 65536);
    const std::string data = RandomBytes(2 << 20);
    const ssize_t sent = pair.client->send(data.data(), data.size(), 30ms);
    REQUIRE((sent > 0 && sent < std::ssize(data)));
    pair.client->close();
    CHECK((Receive(*pair.server) == data.substr(0, sent)));
}

TEST_CASE("a reader that is too slow to wake the writer does not time it out", "[socket]") {
    const TempDir directory;
    ConnectedPair pair(std::make_shared<UnixAddress>(directory.path("socket")));
    const UniqueFd file(open(directory.write("file", "x").c_str(), O_RDONLY));
    const std::string block(1024, 'x');
    while (pair.server->send(block.data(), block.size(), MSG_DONTWAIT) > 0) {
    }
    pair.server->setSendTimeout(20ms);
    const iovec part{const_cast<char*>(block.data()), 1};
    const std::function<ssize_t()> ways[] = {
        [&] { return pair.server->send(part.iov_base, 1); },
        [&] { return pair.server->send(&part, 1); },
        [&] { return pair.server->sendFile(file.get(), 0, 1); }};
    const auto& send = ways[GENERATE(0, 1, 2)];
    // Older kernels add a few of a file's pages to a socket that is full.
    ssize_t count = 1;
    while (count > 0) count = send();
    CHECK(ErrnoAfter(count) == ETIMEDOUT);

    IOManager manager(1, false);
    auto sent = OnFiber(manager, [&] {
        manager.schedule([&] { Receive(*pair.client, 4 * block.size()); });
        return send();
    });
    CHECK(sent.get() == 1);
}

TEST_CASE("a gathering write takes more parts than the kernel does", "[socket]") {
    const ConnectedPair pair;
    std::string data = RandomBytes(3000);
    std::vector<iovec> parts;
    for (char& byte : data) parts.push_back({&byte, 1});
    CHECK(pair.client->send(parts.data(), parts.size()) == 3000);
    CHECK(Receive(*pair.server, 3000) == data);
}

TEST_CASE("a file is sent from an offset, up to its end", "[socket]") {
    const TempDir directory;
    const std::string data = RandomBytes(1 << 20);
    const UniqueFd file(open(directory.write("file", data).c_str(), O_RDONLY));
    const ConnectedPair pair;
    pair.server->setOption(SOL_SOCKET, SO_SNDBUF, 32768);
    IOManager manager(1, false);
    auto sent = OnFiber(manager, [&] { return pair.server->sendFile(file.get(), 10, 2 << 20); });
    CHECK((Receive(*pair.client, data.size() - 10) == data.substr(10)));
    CHECK(sent.get() == std::ssize(data) - 10);
}

TEST_CASE("writing to a peer that has gone raises no SIGPIPE", "[socket]") {
    const auto before = std::signal(SIGPIPE, SIG_DFL);
    const TempDir directory;
    const UniqueFd file(open(directory.write("file", "content").c_str(), O_RDONLY));
    const ConnectedPair pair(std::make_shared<UnixAddress>(directory.path("socket")));
    pair.client->close();
    char byte = 0;
    const iovec part{&byte, 1};
    CHECK(ErrnoAfter(pair.server->send(&byte, 1)) == EPIPE);
    CHECK(ErrnoAfter(pair.server->send(&part, 1)) == EPIPE);
    CHECK(ErrnoAfter(pair.server->sendFile(file.get(), 0, 7)) == EPIPE);
    std::signal(SIGPIPE, before);
}

TEST_CASE("close and cancelAll wake a parked reader", "[socket]") {
    IOManager manager(1, false);
    const ConnectedPair pair;
    auto reader = OnFiber(manager, [&] {
        char byte;
        return ErrnoAfter(pair.server->recv(&byte, 1));
    });
    Settle(manager);
    SECTION("close") {
        pair.server->close();
        CHECK(reader.get() == EBADF);
        CHECK(Receive(*pair.client).empty());
    }
    SECTION("cancelAll") {
        CHECK(pair.server->cancelAll());
        CHECK(reader.get() == ECANCELED);
        pair.client->sendAll("still here");
        CHECK(Receive(*pair.server, 10) == "still here");
    }
}

TEST_CASE("a read that races with close never reaches the number's next owner", "[socket]") {
    IOManager manager(1, false);
    for (int round = 0; round < 300; ++round) {
        const Socket::ptr old = Socket::CreateUDPSocket();
        auto reader = OnFiber(manager, [&] {
            char byte;
            while (old->recv(&byte, 1, round % 2 ? 0ms : kNetPatience) < 0 && errno == ETIMEDOUT) {
            }
            return errno;
        });
        if (round % 3 == 0) Settle(manager);
        old->close();
        const Socket::ptr next = Socket::CreateUDPSocket();
        REQUIRE(next->bind(Loopback()));
        next->sendTo("x", 1, next->getLocalAddress());
        REQUIRE(reader.get() == EBADF);
        char byte;
        REQUIRE(next->recv(&byte, 1, kNetPatience) == 1);
    }
}

TEST_CASE("a client is not stranded when one of two waiting accepts gives up", "[socket]") {
    const Socket::ptr leaving = Listening();
    const Socket::ptr staying = Socket::Adopt(dup(leaving->getSocket()));
    const Address::ptr address = leaving->getLocalAddress();
    const UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
    std::atomic<int> accepted{0};
    IOManager manager(1, false);
    for (const Socket::ptr& listener : {leaving, staying}) {
        manager.schedule([&accepted, listener] { accepted += listener->accept() != nullptr; });
    }
    OnFiber(manager, [&] {
        SleepFor(1ms);  // The worker goes idle, and so hands both waits to the kernel.
        Expect(connect(client.get(), address->getAddr(), address->getAddrLen()) == 0, "connect");
        leaving->close();
    }).get();
    WaitUntil([&] { return accepted == 1; });
    staying->close();
}

TEST_CASE("datagrams keep their bounds and name their sender", "[socket]") {
    const Socket::ptr server = Socket::CreateUDPSocket();
    const Socket::ptr client = Socket::CreateUDPSocket();
    REQUIRE((server->bind(Loopback()) && client->bind(Loopback())));
    CHECK(client->sendTo("one", 3, server->getLocalAddress()) == 3);
    CHECK(client->sendTo("", 0, server->getLocalAddress()) == 0);

    char buffer[16];
    const auto from = std::make_shared<IPv4Address>();
    CHECK(ErrnoAfter(server->recvFrom(buffer, 16, std::make_shared<IPv6Address>())) ==
          EAFNOSUPPORT);
    CHECK(server->recvFrom(buffer, 16, from, 0, kNetPatience) == 3);
    CHECK(*from == *client->getLocalAddress());
    CHECK(server->recvFrom(buffer, 16, from, 0, kNetPatience) == 0);
    CHECK(ErrnoAfter(server->recvFrom(buffer, 16, from, 0, 1ms)) == ETIMEDOUT);
}

TEST_CASE("a failed connect gives its cause, and the socket can try again", "[socket]") {
    IOManager manager(1, false);
    const Socket::ptr refusing = BoundOnly();
    const DeafListener deaf;
    const Socket::ptr listener = Listening();
    const Socket::ptr socket = Socket::CreateTCPSocket();
    const auto attempt = [&](const Address::ptr& address, int64_t milliseconds) {
        const auto call = [&] { return ErrnoAfter(socket->connect(address, milliseconds)); };
        return OnFiber(manager, call).get();
    };
    CHECK(attempt(nullptr, -1) == EDESTADDRREQ);
    CHECK(attempt(refusing->getLocalAddress(), -1) == ECONNREFUSED);
    CHECK(attempt(deaf.address, 30) == ETIMEDOUT);
    CHECK_FALSE(socket->isConnected());
    CHECK(attempt(listener->getLocalAddress(), -1) == 0);
    CHECK(attempt(listener->getLocalAddress(), -1) == EISCONN);

    auto reader = OnFiber(manager, [&] { return Receive(*socket); });
    Settle(manager);
    listener->accept()->sendAll("hello");
    CHECK(reader.get() == "hello");
}

TEST_CASE("connecting by name tries each address", "[socket]") {
    const Socket::ptr second = BoundOnly();
    const std::string port = PortOf(second->getLocalAddress());
    NetError error;
    SECTION("and reports all that failed") {
        CHECK(ErrnoAfter(Dial("two.test:" + port, {}, &error)) == ECONNREFUSED);
        CHECK(error.step == NetError::Step::connect);
        CHECK(error.message == "connect to 127.0.0.2:" + port +
                                   ": Connection refused; connect to 127.0.0.1:" + port +
                                   ": Connection refused");
    }
    SECTION("leaving time for the second when the first never answers") {
        const DeafListener first(Address::LookupAny("127.0.0.2:" + port));
        REQUIRE(second->listen());
        const Socket::ptr socket = Dial("two.test:" + port, {.timeout = 2s});
        REQUIRE(socket);
        CHECK(*socket->getRemoteAddress() == *second->getLocalAddress());
    }
    SECTION("but needs a port") {
        CHECK_FALSE(Dial("two.test", {}, &error));
        CHECK_THAT(error.message, Containing("expected host:port"));
    }
}

TEST_CASE("a Unix bind replaces only a dead socket", "[socket]") {
    const TempDir directory;
    const auto address = std::make_shared<UnixAddress>(directory.path("path"));
    const Socket::ptr socket = Socket::CreateUnixTCPSocket();
    SECTION("a regular file stays") {
        directory.write("path", "precious");
        CHECK(ErrnoAfter(socket->bind(address)) == EADDRINUSE);
        CHECK(directory.read("path") == "precious");
    }
    SECTION("a listener stays, and notices nothing") {
        const Socket::ptr live = Listening(address);
        CHECK(ErrnoAfter(socket->bind(address)) == EADDRINUSE);
        CHECK(ErrnoAfter(live->accept(0ms)) == ETIMEDOUT);
        CHECK(ConnectedTo(address));
    }
    SECTION("a socket that does not listen stays") {
        const Socket live(AF_UNIX, GENERATE(SOCK_STREAM, SOCK_DGRAM));
        REQUIRE(::bind(live.getSocket(), address->getAddr(), address->getAddrLen()) == 0);
        CHECK(ErrnoAfter(socket->bind(address)) == EADDRINUSE);
    }
    SECTION("a dead one goes") {
        Listening(address)->close();
        CHECK(socket->bind(address));
    }
}
