#include "sylar/net/read_ahead.h"

#include <random>

#include "tests/io/transfers.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/poller_scope.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {
namespace {

std::string ReadFrom(ReadAhead& reader, size_t size = 64) {
    std::string bytes(size, '\0');
    return BytesOrFailure(bytes.data(), reader.recv(bytes.data(), size));
}

TEST_CASE("reading ahead keeps a stream whole through timeouts and changes of thread",
          "[read_ahead]") {
    const PollerScope scope(GENERATE("io_uring", "poll"));
    TestRuntime runtime(2);
    const ConnectedPair pair;
    const std::string bytes = RandomBytes(1 << 20);
    std::thread writer([&] {
        std::minstd_rand random(1);
        for (std::string_view rest = bytes; !rest.empty();) {
            const std::string_view piece =
                rest.substr(0, 1 + random() % (random() % 40 ? 600 : 60'000));
            pair.client->sendAll(piece);
            rest.remove_prefix(piece.size());
            std::this_thread::sleep_for(std::chrono::microseconds(random() % 60));
        }
        pair.client->shutdownWrite();
    });

    ReadAhead reader(pair.server);
    std::minstd_rand random(2);
    std::string received;
    const auto readSome = [&] {
        char buffer[5000];
        for (int i = 0; i < 30; ++i) {
            const Timeout timeout =
                random() % 4 ? Timeout() : std::chrono::microseconds(random() % 50);
            const ssize_t got = reader.recv(buffer, 1 + random() % sizeof buffer, timeout);
            if (got == 0) return false;
            Expect(got > 0 || errno == ETIMEDOUT, "receive");
            received.append(buffer, std::max<ssize_t>(got, 0));
        }
        return true;
    };
    for (bool more = true; more;) {
        const int place = static_cast<int>(random() % 3);
        more = place == 2 ? readSome() : runtime.run(readSome, place);
    }
    writer.join();
    CHECK((received == bytes));
}

struct ReadingAhead {
    /// Leaves the reader with a request under way.
    ReadingAhead() {
        auto first = runtime.spawn([&] { return ReadFrom(reader); });
        runtime.waitUntilParked(first);
        pair.client->sendAll("go");
        Expect(first.join() == "go", "the first read");
    }

    PollerScope scope{"io_uring"};
    TestRuntime runtime;
    ConnectedPair pair;
    ReadAhead reader{pair.server};
};

TEST_CASE_METHOD(ReadingAhead, "a reader that stalls holds little, and its peer stalls",
                 "[read_ahead]") {
    const std::string bytes = RandomBytes(16 << 20);
    const ssize_t sent = pair.client->send(bytes.data(), bytes.size(), 100ms);
    REQUIRE(sent > 0);
    CHECK(sent < std::ssize(bytes));
    CHECK(runtime.run([&] { return reader.held(); }) <= (16 << 10) + (1 << 20));
    pair.client->shutdownWrite();
    CHECK(runtime.run([&] {
        std::string received;
        for (std::string piece; !(piece = ReadFrom(reader, 65536)).empty();) received += piece;
        return received == bytes.substr(0, sent);
    }));
}

TEST_CASE_METHOD(ReadingAhead, "bytes that were read ahead come before a reset", "[read_ahead]") {
    pair.client->sendAll("last");
    Reset(*pair.client);
    CHECK(runtime.run([&] { return ReadFrom(reader); }) == "last");
    CHECK(runtime.run([&] { return ReadFrom(reader); }) == Failure(ECONNRESET));
    CHECK(runtime.run([&] { return ReadFrom(reader); }).empty());
}

TEST_CASE_METHOD(ReadingAhead, "a close or a cancel reaches a socket that is read ahead",
                 "[read_ahead]") {
    auto cancelled = runtime.spawn([&] { return ReadFrom(reader); });
    runtime.waitUntilParked(cancelled);
    cancelled.cancel();
    CHECK(cancelled.join() == Failure(ECANCELED));

    auto closed = runtime.spawn([&] { return ReadFrom(reader); });
    runtime.waitUntilParked(closed);
    pair.server->close();
    CHECK(closed.join() == Failure(EBADF));
    CHECK(Receive(*pair.client).empty());
}

TEST_CASE_METHOD(ReadingAhead, "the peer hears of a close while nobody is reading",
                 "[read_ahead]") {
    pair.server->close();
    CHECK(Receive(*pair.client).empty());
    CHECK(ReadFrom(reader) == Failure(EBADF));
}

TEST_CASE("readers that want more than the ring's buffers hold get it all", "[read_ahead]") {
    const PollerScope scope("io_uring");
    TestRuntime runtime;
    const std::string bytes = RandomBytes(60'000);
    const std::vector<ConnectedPair> pairs(100);
    std::vector<TestFiber<bool>> readers;
    for (const ConnectedPair& pair : pairs) {
        readers.push_back(runtime.spawn([&] {
            ReadAhead reader(pair.server);
            std::string received;
            for (std::string piece; !(piece = ReadFrom(reader, 1 << 16)).empty();)
                received += piece;
            return received == bytes + bytes;
        }));
        runtime.waitUntilParked(readers.back());
    }
    runtime.run([&] {
        const ThreadBlockingScope allInOneTurn;
        for (const ConnectedPair& pair : pairs) pair.client->sendAll(bytes);
    });
    for (const ConnectedPair& pair : pairs) pair.client->sendAll(bytes);
    for (const ConnectedPair& pair : pairs) pair.client->shutdownWrite();
    for (auto& reader : readers) CHECK(reader.join());
}

}  // namespace
}  // namespace sylar::test
