#include "sylar/send_queue.h"

#include "sylar/streams/buffered_stream.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"

using namespace sylar;
using namespace sylar::test;
using Overflow = SendQueueOptions::Overflow;

namespace {

// More than a rig's two sockets can hold, so a full queue stays stuck however late its writer runs.
constexpr size_t kBeyondTheKernel = 512 << 10;

struct QueueRig {
    explicit QueueRig(SendQueueOptions options) {
        pair.server->setOption(SOL_SOCKET, SO_SNDBUF, 16384);
        pair.client->setOption(SOL_SOCKET, SO_RCVBUF, 65536);
        queue = OnFiber(manager, [&] {
                    return std::make_shared<SendQueue>(pair.server, options);
                }).get();
    }
    ~QueueRig() { queue->close(Deadline::Immediate()); }

    // Pushes until that fails, and returns how.
    Result<> overfill() const {
        const auto block = std::make_shared<const std::string>(4096, 'x');
        Result<> pushed;
        while (pushed) pushed = queue->push(block, 50ms);
        return pushed;
    }

    IOManager manager{2, false};
    ConnectedPair pair;
    SendQueue::ptr queue;
};

}  // namespace

TEST_CASE("messages from several threads arrive whole and in each one's order", "[send_queue]") {
    QueueRig rig({.highWaterMark = 8192});
    const auto messageOf = [](char sender, int number) {
        return sender + std::to_string(number) + std::string(number % 50 ? number : 100000, '.');
    };
    const auto pushAll = [&](char sender) {
        for (int i = 0; i < 300; ++i) rig.queue->push(messageOf(sender, i) + '\n').value();
    };
    auto a = OnFiber(rig.manager, [&] { pushAll('a'); });
    auto b = std::async(std::launch::async, pushAll, 'b');

    BufferedStream reader(rig.pair.client);
    int next[2] = {};
    for (int i = 0; i < 600; ++i) {
        const std::string_view line = reader.readLine(200000).value();
        REQUIRE((line == messageOf(line[0], next[line[0] == 'b']++)));
    }
    a.get();
    b.get();
    CHECK(rig.queue->close());
    CHECK(rig.queue->backlog() == 0);
    CHECK(rig.queue->push("late") == WaitError::closed);
}

TEST_CASE("a full queue pushes back, and loses nothing", "[send_queue]") {
    QueueRig rig({.highWaterMark = kBeyondTheKernel});
    CHECK(rig.overfill() == WaitError::timed_out);
    CHECK(rig.queue->backlog() <= kBeyondTheKernel);
    CHECK(rig.queue->flush(1ms) == WaitError::timed_out);

    auto closed = OnFiber(rig.manager, [&] {
        return rig.queue->push("end") && rig.queue->close() && rig.pair.server->shutdownWrite();
    });
    const std::string received = Receive(*rig.pair.client);
    CHECK(closed.get());
    CHECK(received.size() % 4096 == 3);
    CHECK(received.ends_with("xend"));
}

TEST_CASE("a burst does not get a client dropped while the kernel takes it", "[send_queue]") {
    const ConnectedPair pair;
    IOManager manager(1, false);
    auto burst = OnFiber(manager, [&] {
        SendQueue queue(pair.server, {.highWaterMark = 256, .overflow = Overflow::drop_client});
        for (int i = 0; i < 20; ++i) queue.push("0123456789").value();
    });
    CHECK_NOTHROW(burst.get());
    CHECK(Receive(*pair.client, 200).size() == 200);
}

TEST_CASE("a queue closes when its client goes, stalls for too long or is given up",
          "[send_queue]") {
    QueueRig rig({.highWaterMark = kBeyondTheKernel});
    SECTION("goes") {
        rig.overfill();
        Reset(*rig.pair.client);
        CHECK(rig.queue->flush(kNetPatience) == WaitError::closed);
        CHECK((rig.queue->error() == ECONNRESET || rig.queue->error() == EPIPE));
    }
    SECTION("stalls") {
        rig.pair.server->setSendTimeout(10ms);
        rig.overfill();
        CHECK(rig.queue->flush(kNetPatience) == WaitError::closed);
        CHECK(rig.queue->error() == ETIMEDOUT);
    }
    SECTION("is given up") {
        rig.overfill();
        CHECK(rig.queue->close(1ms) == WaitError::timed_out);
        CHECK(rig.queue->backlog() == 0);
    }
    CHECK(Receive(*rig.pair.server).empty());
}

TEST_CASE("a server counts its send backlog, and the slow clients that it drops", "[send_queue]") {
    ServerRig rig([](ScriptedServer&, const Socket::ptr& client) {
        client->setOption(SOL_SOCKET, SO_SNDBUF, 16384);
        SendQueue queue(client, {.overflow = Overflow::drop_client});
        while (Receive(*client, 1) == "+") queue.push(std::string(900000, 'x'));
    });
    const Socket::ptr client = rig.start().connect();
    client->sendAll("+");
    WaitUntil([&] { return rig.stats().sendBacklog > 0; });
    client->sendAll("++");
    rig.waitUntil(&TcpServerStats::connections, 0);
    CHECK(rig.stats().slowClientDrops == 1);
    CHECK(rig.stats().sendBacklog == 0);
}
