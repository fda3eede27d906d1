// Feeds the input to either end of a WebSocket that echoes, whole and in pieces. The outcome must
// not depend on the pieces, and the other end must be able to read the echoes.
#include "sylar/http/ws_endpoint.h"
#include "sylar/http/ws_frames.h"
#include "tests/fuzz/fuzzing.h"

namespace {

using namespace sylar;
using namespace sylar::http;
using http::detail::WSRole;
using test::Require;

struct Heard {
    std::vector<std::pair<int, std::string>> messages;
    WSCloseCode code{};
    std::string reason;

    bool operator==(const Heard&) const = default;
};

Heard Echo(WSRole role, std::string_view input, test::MemoryTransport::Cut cut, std::string& sent) {
    auto owned = std::make_unique<test::MemoryTransport>(input, std::move(cut));
    const test::MemoryTransport& transport = *owned;
    WSEndpoint endpoint(std::move(owned), role, {}, {.maxMessageSize = 6000, .pace = {}});
    Heard heard;
    while (const WSFrameMessage::ptr message = endpoint.recvMessage()) {
        Require(message->getData().size() <= 6000 && endpoint.sendMessage(message) > 0);
        heard.messages.emplace_back(message->getOpcode(), message->getData());
    }
    Require(!endpoint.isOpen());
    heard.code = endpoint.getCloseCode();
    heard.reason = endpoint.getCloseReason();
    sent = transport.output;
    return heard;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size < 2) return 0;
    const bool masked = data[1] & 0x80;
    const WSRole role = masked ? WSRole::server : WSRole::client;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const auto cut = test::SmallPieces(size);

    std::string sent;
    const Heard heard = Echo(role, input, nullptr, sent);
    Require(heard == Echo(role, input, cut, sent));
    std::string unused;
    const Heard echoed = Echo(masked ? WSRole::client : WSRole::server, sent, nullptr, unused);
    Require(echoed.messages == heard.messages && echoed.code == heard.code);
    return 0;
}
