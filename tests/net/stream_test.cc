#include "sylar/streams/buffered_stream.h"
#include "sylar/streams/socket_stream.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"

using namespace sylar;
using namespace sylar::test;

namespace {

// Gives its input in pieces of random sizes, and keeps each write apart.
class ChoppedStream : public Stream {
public:
    explicit ChoppedStream(std::string input, size_t largestPiece = 1 << 20, unsigned seed = 1)
        : m_input(std::move(input)), m_largestPiece(largestPiece), m_random(seed) {}

    int read(void* buffer, size_t size) override {
        size = std::min(size, 1 + m_random() % m_largestPiece);
        const size_t count = m_input.copy(static_cast<char*>(buffer), size, given);
        given += count;
        return static_cast<int>(count);
    }
    int write(const void* data, size_t size) override {
        writes.emplace_back(static_cast<const char*>(data), size);
        return static_cast<int>(size);
    }
    void close() override {}

    size_t given = 0;
    std::vector<std::string> writes;

private:
    std::string m_input;
    size_t m_largestPiece;
    std::minstd_rand m_random;
};

std::string Outcome(std::optional<std::string_view> message) {
    if (message) return std::string(*message);
    if (errno == EMSGSIZE) return "<too long>";
    if (errno == EBADMSG) return "<cut short>";
    if (errno == ETIMEDOUT) return "<timed out>";
    return errno == 0 ? "<end>" : "<error>";
}

}  // namespace

TEST_CASE("any split of a stream gives the same messages", "[stream]") {
    const unsigned seed = GENERATE(range(1U, 21U));
    std::minstd_rand random(seed);
    std::vector<std::string> messages;
    const auto written = std::make_shared<ChoppedStream>("");
    BufferedStream writer(written);
    for (int i = 0; i < 30; ++i) {
        const std::string& text = messages.emplace_back(random() % (i == 7 ? 70000 : 200), 'a' + i);
        writer.queue(text + (i % 2 ? "\r\n" : "\n"));
        writer.queue(text + "<<>");
        writer.queue("<<>>");
        REQUIRE(writer.writeFrame(text));
        REQUIRE(writer.writeFrame(text.substr(0, 255), BufferedStream::Prefix::u8));
    }
    std::string wire;
    for (const std::string& piece : written->writes) wire += piece;

    BufferedStream reader(std::make_shared<ChoppedStream>(wire, 1 << (seed % 16), seed));
    for (const std::string& text : messages) {
        REQUIRE(Outcome(reader.readLine(text.size())) == text);
        REQUIRE(Outcome(reader.readUntil("<<>>", text.size() + 3)) == text + "<<>");
        REQUIRE(Outcome(reader.readFrame(text.size())) == text);
        REQUIRE(Outcome(reader.readFrame(255, BufferedStream::Prefix::u8)) == text.substr(0, 255));
    }
    CHECK(Outcome(reader.readLine(10)) == "<end>");
}

TEST_CASE("a message over the limit is refused without reading on", "[stream]") {
    const auto source = std::make_shared<ChoppedStream>(std::string(1 << 20, '\xff'));
    BufferedStream reader(source);
    CHECK(Outcome(reader.readLine(100)) == "<too long>");
    CHECK(Outcome(reader.readUntil("\r\n", 100)) == "<too long>");
    CHECK(Outcome(reader.readFrame(1 << 30)) == "<too long>");
    CHECK(Outcome(reader.readFrame(SIZE_MAX, BufferedStream::Prefix::u64)) == "<too long>");
    CHECK(source->given <= 4096);
    CHECK(ErrnoAfter(reader.writeFrame(std::string(256, 'x'), BufferedStream::Prefix::u8)) ==
          EMSGSIZE);
}

TEST_CASE("a failed read consumes nothing", "[stream]") {
    BufferedStream reader(std::make_shared<ChoppedStream>("four\nlast", 3));
    CHECK(Outcome(reader.readLine(3)) == "<too long>");
    CHECK(Outcome(reader.readLine(4)) == "four");
    CHECK(Outcome(reader.readLine(100)) == "<cut short>");
    // "last" is a length of 1.8 GB, of which nothing has come.
    CHECK(Outcome(reader.readFrame(SIZE_MAX)) == "<cut short>");
    CHECK(reader.buffered() == "last");
    CHECK(Outcome(reader.readExactly(2)) == "la");
    char rest[8];
    CHECK(reader.read(rest, sizeof rest) == 2);
    CHECK(reader.read(rest, sizeof rest) == 0);
}

TEST_CASE("replies to pipelined requests leave in one write", "[stream]") {
    const auto peer = std::make_shared<ChoppedStream>("a\nb\nc\n");
    BufferedStream stream(peer);
    while (const auto line = stream.readLine(10)) stream.queue(*line);
    CHECK(peer->writes == std::vector<std::string>{"abc"});
}

TEST_CASE("a line that times out can be read when the rest has come", "[stream]") {
    const ConnectedPair pair;
    BufferedStream reader(pair.server);
    pair.client->sendAll("hel");
    CHECK(Outcome(reader.readLine(100, 20ms)) == "<timed out>");
    pair.client->sendAll("lo\r\n");
    CHECK(Outcome(reader.readLine(100)) == "hello");
}

TEST_CASE("a SocketStream moves fixed sizes through ByteArrays", "[stream]") {
    const ConnectedPair pair;
    const std::string data = RandomBytes(300000);
    IOManager manager(1, false);
    auto written = OnFiber(manager, [&] {
        SocketStream out(pair.client);
        const auto bytes = std::make_shared<ByteArray>();
        bytes->writeStringWithoutLength(data);
        bytes->setPosition(0);
        return out.writeFixSize(bytes, data.size());
    });

    SocketStream in(pair.server, false);
    const auto bytes = std::make_shared<ByteArray>();
    CHECK(in.readFixSize(bytes, data.size()) == 300000);
    CHECK(written.get() == 300000);
    CHECK(in.readFixSize(bytes, 1 << 30) == 0);
    CHECK(ErrnoAfter(in.writeFixSize(bytes, 1)) == EINVAL);
    bytes->setPosition(0);
    CHECK((bytes->view() == data));
    CHECK_FALSE(pair.client->isValid());
    CHECK(in.isConnected());
}
