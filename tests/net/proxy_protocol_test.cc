#include "sylar/net/proxy_protocol.h"

#include "tests/net/loopback.h"
#include "tests/support/catch.h"
#include "tests/support/certificates.h"

using namespace std::string_literals;
using namespace sylar;
using namespace sylar::test;
using detail::ParseProxyHeader;
using detail::ProxyHeader;

namespace {

std::string ProxyV2(char command, char family, const std::string& block) {
    return "\r\n\r\n\0\r\nQUIT\n"s + command + family + static_cast<char>(block.size() >> 8) +
           static_cast<char>(block.size()) + block;
}

const std::string kProxyLine = "PROXY TCP4 192.0.2.1 192.0.2.2 1234 443\r\n";
const std::string kProxyBlock = "\xc0\x00\x02\x01\xc0\x00\x02\x02\x04\xd2\x01\xbb"s;

void TellAddresses(ScriptedServer&, const Socket::ptr& client) {
    const std::string request = Receive(*client, 4);
    client->sendAll(request + " " + client->getRemoteAddress()->toString() + " " +
                    client->getLocalAddress()->toString());
}

}  // namespace

TEST_CASE("a PROXY header is incomplete until its last byte", "[proxy]") {
    const std::string v6 = std::string(15, '\0') + '\1';
    const std::string path = "/a" + std::string(106, '\0');
    const auto [header, source] = GENERATE_COPY(table<std::string, std::string>({
        {kProxyLine, "192.0.2.1:1234"},
        {"PROXY TCP6 2001:DB8::1 ::1 0 65535\r\n", "[2001:db8::1]:0"},
        {"PROXY UNKNOWN\r\n", ""},
        {"PROXY UNKNOWN " + std::string(91, 'f') + "\r\n", ""},
        {ProxyV2(0x21, 0x11, kProxyBlock), "192.0.2.1:1234"},
        {ProxyV2(0x21, 0x11, kProxyBlock + "\x04\x00\x02xx"s), "192.0.2.1:1234"},
        {ProxyV2(0x21, 0x21, v6 + v6 + "\x00\x50\x00\x51"s), "[::1]:80"},
        {ProxyV2(0x21, 0x31, path + path), "/a"},
        {ProxyV2(0x21, 0x00, ""), ""},
        {ProxyV2(0x20, 0x11, kProxyBlock), ""},
    }));
    for (size_t size = 0; size < header.size(); ++size) {
        const ProxyHeader part = ParseProxyHeader(header.substr(0, size));
        REQUIRE(part.status == ProxyHeader::Status::incomplete);
        REQUIRE((part.size > size && part.size <= header.size()));
    }
    const ProxyHeader whole = ParseProxyHeader(header + "GET /\r\n");
    CHECK(whole.status == ProxyHeader::Status::complete);
    CHECK(whole.size == header.size());
    CHECK((whole.source ? whole.source->toString() : "") == source);
}

TEST_CASE("anything but an exact PROXY header is invalid", "[proxy]") {
    const std::string input = GENERATE(
        "G"s, "proxy "s, "PROXY \r\n"s, "PROXY " + std::string(101, 'x'),
        "PROXY TCP4 192.0.2.1 192.0.2.2 1\r\n"s, "PROXY TCP4 192.0.2.1 192.0.2.2 1 2 \r\n"s,
        "PROXY TCP4 192.0.2.1 192.0.2.2 01 2\r\n"s, "PROXY TCP4 192.0.2.1 192.0.2.2 65536 2\r\n"s,
        "PROXY TCP4 192.0.2.01 192.0.2.2 1 2\r\n"s, "PROXY TCP4 ::1 ::1 1 2\r\n"s,
        "PROXY TCP6 ::1%lo ::1 1 2\r\n"s, "PROXY TCP4 192.0.2.1\0 192.0.2.2 1 2\r\n"s,
        ProxyV2(0x11, 0x11, kProxyBlock), ProxyV2(0x22, 0x11, kProxyBlock),
        ProxyV2(0x21, 0x41, kProxyBlock), ProxyV2(0x21, 0x13, kProxyBlock),
        ProxyV2(0x21, 0x21, kProxyBlock), ProxyV2(0x21, 0x31, kProxyBlock));
    CHECK(ParseProxyHeader(input).status == ProxyHeader::Status::invalid);
}

TEST_CASE("a damaged PROXY header never claims more than there is", "[proxy]") {
    std::minstd_rand random(5);
    for (int round = 0; round < 5000; ++round) {
        std::string input = round % 2 ? kProxyLine : ProxyV2(0x21, 0x11, kProxyBlock);
        input[random() % input.size()] = static_cast<char>(random());
        const ProxyHeader header = ParseProxyHeader(input);
        if (header.status == ProxyHeader::Status::invalid) continue;
        REQUIRE((header.size <= input.size()) == (header.status == ProxyHeader::Status::complete));
    }
}

TEST_CASE("a server takes its addresses from the PROXY header", "[proxy]") {
    ServerRig rig(TellAddresses, {.proxyProtocol = true});
    const Socket::ptr client = rig.start().connect();
    const std::string input = GENERATE(std::string(kProxyLine),
                                       ProxyV2(0x21, 0x11, kProxyBlock + std::string(2000, '\0'))) +
                              "ping";
    const size_t split = GENERATE(0, 9);
    client->sendAll(input.substr(0, split));
    rig.waitUntil(&TcpServerStats::bytesReceived, split);
    client->sendAll(input.substr(split));
    CHECK(Receive(*client) == "ping 192.0.2.1:1234 192.0.2.2:443");
}

TEST_CASE("the PROXY header comes before TLS", "[proxy]") {
    Authority authority;
    const Certificate leaf = authority.issue();
    ServerRig rig(TellAddresses, {.proxyProtocol = true});
    rig.start(TlsContext::Server({.certFile = leaf.certFile, .keyFile = leaf.keyFile}));
    SSLSocket client(AF_INET, TlsContext::Client({.caFile = authority.certFile()}));
    REQUIRE(client.Socket::connect(rig.address));
    client.Socket::send(kProxyLine.data(), kProxyLine.size());
    client.sendAll("ping", kNetPatience);
    CHECK(Receive(client) == "ping 192.0.2.1:1234 192.0.2.2:443");
}

TEST_CASE("a client without a whole PROXY header never reaches the handler", "[proxy]") {
    const bool slow = GENERATE(false, true);
    ServerRig rig(TellAddresses, {.handshakeTimeout = slow ? 30ms : 1h, .proxyProtocol = true});
    const Socket::ptr client = rig.start().connect();
    client->sendAll(slow ? "PROXY TC" : "ping");
    CHECK(Receive(*client).empty());
    CHECK(rig.stats().refusals == 1);
    CHECK(rig.stats().timeouts == (slow ? 1 : 0));
}
