// The WebSocket protocol, run from memory against frames that are put together here.
#include "sylar/http/ws_frames.h"

#include <random>

#include "sylar/http/utf8.h"
#include "sylar/http/ws_endpoint.h"
#include "sylar/http/ws_handshake.h"
#include "sylar/log/escape.h"
#include "tests/http/memory_transport.h"
#include "tests/net/loopback.h"
#include "tests/support/catch.h"

namespace sylar::http {
namespace {

enum class Masked : bool { no, yes };

/// `first` is the frame's first byte: FIN, the reserved bits and the opcode.
std::string Frame(int first, std::string payload, Masked masked = Masked::yes,
                  const std::string& key = "k\x80\x01y") {
    const size_t size = payload.size();
    const int extended = size < 126 ? 0 : size < 65536 ? 2 : 8;
    const size_t shortSize = extended == 0 ? size : extended == 2 ? 126 : 127;
    std::string frame{static_cast<char>(first),
                      static_cast<char>(shortSize | (masked == Masked::yes ? 0x80 : 0))};
    for (int i = extended - 1; i >= 0; --i) frame += static_cast<char>(size >> 8 * i);
    if (masked == Masked::no) return frame + payload;
    for (size_t i = 0; i < size; ++i) payload[i] ^= key[i % 4];
    return frame + key + payload;
}

struct MemoryPeer {
    explicit MemoryPeer(std::string_view input, test::MemoryTransport::Cut cut = nullptr,
                        detail::WSRole role = detail::WSRole::server)
        : transport(new test::MemoryTransport(input, std::move(cut))),
          endpoint(std::unique_ptr<detail::Transport>(transport), role, {},
                   {.maxMessageSize = 100'000, .pace = {}}) {}

    test::MemoryTransport* transport;
    WSEndpoint endpoint;
};

}  // namespace

TEST_CASE("the accept key is that of RFC 6455's example", "[websocket]") {
    CHECK(detail::WebSocketAccept("dGhlIHNhbXBsZSBub25jZQ==") == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    CHECK(detail::IsWebSocketKey(detail::NewWebSocketKey()));
}

TEST_CASE("messages of every length survive any split, fragmentation and pings",
          "[websocket][property]") {
    std::mt19937 random(GENERATE(range(0, 8)));
    std::vector<std::string> messages;
    std::string stream;
    std::string pongs;
    for (const size_t size : {0, 1, 125, 126, 4097, 65535, 65536, 100'000}) {
        std::string& message = messages.emplace_back(size, '\0');
        for (char& byte : message) byte = static_cast<char>(random());
        const size_t cut = random() % 2 ? random() % (size + 1) : size;
        stream += Frame(cut == size ? 0x82 : 0x02, message.substr(0, cut));
        stream += Frame(0x89, std::to_string(size)) + Frame(0x8a, "unasked");
        pongs += Frame(0x8a, std::to_string(size), Masked::no);
        if (cut != size) stream += Frame(0x00, "") + Frame(0x80, message.substr(cut));
    }
    MemoryPeer peer(stream, [&] { return 1 + random() % (random() % 2 ? 5 : 20'000); });
    for (const std::string& message : messages) {
        const WSFrameMessage::ptr received = peer.endpoint.recvMessage();
        REQUIRE(received);
        CHECK(received->getOpcode() == WSFrameHead::BIN_FRAME);
        CHECK(received->getData() == message);
    }
    CHECK_FALSE(peer.endpoint.recvMessage());
    CHECK(peer.endpoint.getCloseCode() == WSCloseCode::abnormal);
    CHECK(peer.transport->output == pongs);
}

TEST_CASE("either end sends frames of every length as the other reads them", "[websocket]") {
    const size_t size = GENERATE(0, 1, 17, 125, 126, 65535, 65536, 100'000);
    const std::string message = test::RandomBytes(size);
    MemoryPeer server("", [] { return 1001; });
    server.endpoint.sendMessage(message, WSFrameHead::BIN_FRAME);
    CHECK((server.transport->output == Frame(0x82, message, Masked::no)));

    MemoryPeer client(
        "", [] { return 1001; }, detail::WSRole::client);
    client.endpoint.sendMessage(message, WSFrameHead::BIN_FRAME);
    const std::string& sent = client.transport->output;
    CHECK((sent == Frame(0x82, message, Masked::yes, sent.substr(sent.size() - size - 4, 4))));
}

TEST_CASE("a receive that is interrupted at any byte loses nothing", "[websocket]") {
    const std::string message = test::RandomBytes(130);
    const std::string stream = Frame(0x02, message) + Frame(0x89, "ping") + Frame(0x80, "end");
    test::MemoryTransport transport("");
    transport.stallsAtEnd = true;
    detail::WSFrameReader reader(transport, detail::WSRole::server, 1000, {});
    std::string heard;
    for (const char byte : stream) {
        REQUIRE(reader.next(Deadline::Never()).kind == detail::WSEvent::Kind::interrupted);
        transport.input += byte;
        heard += reader.next(Deadline::Never()).data;
    }
    CHECK(heard == "ping" + message + "end");
}

TEST_CASE("a text is UTF-8 exactly when each of its characters is", "[websocket][property]") {
    const auto eachCharacterIs = [](std::string_view text) {
        for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
            size = text[0] & 0x80 ? sylar::detail::Utf8Length(text) : 1;
            if (size == 0) return false;
        }
        return true;
    };
    // The first two bytes decide all but the length. They stand at every place in a block.
    std::mt19937 random(1);
    int disagreements = 0;
    for (int start = 0x8000; start <= 0xffff; ++start) {
        for (size_t more = 0; more <= 3; ++more) {
            const std::string text = std::string(random() % 40, 'a') +
                                     static_cast<char>(start >> 8) + static_cast<char>(start) +
                                     std::string(more, '\xbf') + std::string(random() % 70, 'z');
            disagreements += detail::IsUtf8(text) != eachCharacterIs(text);
        }
    }
    CHECK(disagreements == 0);
    CHECK_FALSE(detail::IsUtf8(std::string(31, 'a') + '\xc3' + std::string(32, 'a') + '\xa9'));
}

TEST_CASE("a character may be split between fragments", "[websocket]") {
    MemoryPeer peer(Frame(0x01, "\xf0\x9f") + Frame(0x80, "\x98\x80"));
    CHECK(peer.endpoint.recvMessage()->getData() == "\U0001F600");
}

TEST_CASE("a violation is answered with the Close code that names it", "[websocket]") {
    const std::pair<std::string, int> rows[] = {
        {Frame(0x81, "a", Masked::no), 1002},
        {Frame(0xc1, "a"), 1002},
        {Frame(0x83, "a"), 1002},
        {Frame(0x8b, "a"), 1002},
        {Frame(0x80, "a"), 1002},
        {Frame(0x01, "a") + Frame(0x81, "b"), 1002},
        {Frame(0x09, "a"), 1002},
        {Frame(0x89, std::string(126, 'a')), 1002},
        {std::string("\x82\xfe\x00\x7dmask", 8), 1002},  // Sizes in more bytes than they need.
        {std::string("\x82\xff\0\0\0\0\0\0\xff\xffmask", 14), 1002},
        {std::string("\x82\xff\x80\0\0\0\0\0\0\0mask", 14), 1002},
        {Frame(0x88, "\x03"), 1002},
        {Frame(0x88, "\x03\xed"), 1002},
        {Frame(0x88, "\x13\x88"), 1002},
        {Frame(0x88, "\x03\xe8\xff"), 1007},
        {Frame(0x81, "\xc0\xaf"), 1007},
        {Frame(0x81, "\xe0\x9f\xbf"), 1007},
        {Frame(0x81, "\xed\xa0\x80"), 1007},
        {Frame(0x81, "\xf4\x90\x80\x80"), 1007},
        {Frame(0x81, "12345678\xe2\x82"), 1007},
        {Frame(0x82, std::string(100'001, 'a')).substr(0, 20), 1009},
        {Frame(0x02, std::string(100'000, 'a')) + Frame(0x80, "a"), 1009},
    };
    for (const auto& [frames, code] : rows) {
        INFO(detail::Quoted(frames.substr(0, 20)));
        MemoryPeer peer(frames + Frame(0x81, "after"));
        CHECK_FALSE(peer.endpoint.recvMessage());
        CHECK(static_cast<int>(peer.endpoint.getCloseCode()) == code);
        const std::string payload{static_cast<char>(code >> 8), static_cast<char>(code)};
        CHECK(peer.transport->output ==
              Frame(0x88, payload + peer.endpoint.getCloseReason(), Masked::no));
    }
}

TEST_CASE("a client masks what it sends, each frame afresh, and refuses masks", "[websocket]") {
    MemoryPeer client(Frame(0x81, "a"), nullptr, detail::WSRole::client);
    client.endpoint.sendMessage("hello");
    client.endpoint.sendMessage("hello");
    const std::string sent = client.transport->output;
    CHECK(sent.substr(0, 11) != sent.substr(11));
    CHECK(MemoryPeer(sent).endpoint.recvMessage()->getData() == "hello");
    CHECK_FALSE(client.endpoint.recvMessage());
    CHECK(client.endpoint.getCloseCode() == WSCloseCode::protocol_error);
}

TEST_CASE("a Close is echoed, and nothing follows it", "[websocket]") {
    MemoryPeer peer(Frame(0x88,
                          "\x0f\xa0"
                          "done"));
    CHECK_FALSE(peer.endpoint.recvMessage());
    CHECK(static_cast<int>(peer.endpoint.getCloseCode()) == 4000);
    CHECK(peer.endpoint.getCloseReason() == "done");
    CHECK(peer.endpoint.sendMessage("late") == -1);
    peer.endpoint.close();
    CHECK(peer.transport->output == Frame(0x88, "\x0f\xa0", Masked::no));
}

TEST_CASE("closing waits for the peer's Close, and cuts the reason at a character", "[websocket]") {
    MemoryPeer peer(Frame(0x81, "in flight") + Frame(0x88, "\x03\xe8"));
    CHECK_THROWS_AS(peer.endpoint.close(WSCloseCode::abnormal), std::invalid_argument);
    peer.endpoint.close(WSCloseCode::going_away, std::string(122, 'r') + "é");
    CHECK(peer.transport->output == Frame(0x88, "\x03\xe9" + std::string(122, 'r'), Masked::no));
    CHECK(peer.endpoint.getCloseCode() == WSCloseCode::normal);
}

TEST_CASE("sending keeps to the protocol", "[websocket]") {
    MemoryPeer peer("");
    WSEndpoint& endpoint = peer.endpoint;
    CHECK(test::ErrnoAfter(endpoint.sendMessage("\xff")) == EILSEQ);
    CHECK(test::ErrnoAfter(endpoint.sendMessage("a", WSFrameHead::CONTINUE)) == EINVAL);
    CHECK(test::ErrnoAfter(endpoint.sendMessage("a", 3)) == EINVAL);
    CHECK(test::ErrnoAfter(endpoint.ping(std::string(126, 'a'))) == EINVAL);

    endpoint.sendMessage("a", WSFrameHead::TEXT_FRAME, false);
    endpoint.ping();
    endpoint.sendMessage("b", WSFrameHead::CONTINUE, false);
    endpoint.sendMessage("c");
    CHECK(endpoint.sendMessage("") > 0);
    CHECK(peer.transport->output == Frame(0x01, "a", Masked::no) + Frame(0x89, "", Masked::no) +
                                        Frame(0x00, "b", Masked::no) +
                                        Frame(0x80, "c", Masked::no) + Frame(0x81, "", Masked::no));
}

}  // namespace sylar::http
