#include "sylar/net/proxy_protocol.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include "sylar/net/host_and_port.h"

namespace sylar::detail {
namespace {

using ProxyStatus = ProxyHeader::Status;

constexpr std::string_view kProxyTextStart = "PROXY ";
constexpr size_t kLongestProxyLine = 107;
constexpr std::string_view kProxySignature{"\r\n\r\n\0\r\nQUIT\n", 12};
constexpr size_t kProxyBinaryFixedPart = 16;
constexpr size_t kProxyPathSize = 108;

bool CouldStartWith(std::string_view input, std::string_view start) {
    return start.starts_with(input.substr(0, start.size()));
}

uint16_t BigEndian16(std::string_view bytes) {
    return static_cast<uint8_t>(bytes[0]) << 8 | static_cast<uint8_t>(bytes[1]);
}

Address::ptr ProxyTextAddress(int family, std::string_view host, std::string_view portText) {
    const auto port = ParseDecimal<uint16_t>(portText);
    if (!port || (portText.size() > 1 && portText[0] == '0')) return nullptr;
    if (host.find_first_not_of("0123456789abcdefABCDEF.:") != host.npos) return nullptr;
    Address::ptr address = IPAddress::Create(std::string(host).c_str(), *port);
    return address && address->getFamily() == family ? address : nullptr;
}

ProxyHeader ParseProxyLine(std::string_view input) {
    const size_t end = input.substr(0, kLongestProxyLine).find("\r\n");
    if (end == input.npos) {
        if (input.size() >= kLongestProxyLine) return {ProxyStatus::invalid};
        return {ProxyStatus::incomplete, input.size() + 1};
    }
    std::string_view line = input.substr(0, end).substr(kProxyTextStart.size());
    if (line.starts_with("UNKNOWN")) return {ProxyStatus::complete, end + 2};

    std::array<std::string_view, 5> fields;
    if (std::ranges::count(line, ' ') != fields.size() - 1) return {ProxyStatus::invalid};
    for (std::string_view& field : fields) {
        field = line.substr(0, line.find(' '));
        line.remove_prefix(std::min(field.size() + 1, line.size()));
    }
    const int family = fields[0] == "TCP4" ? AF_INET : fields[0] == "TCP6" ? AF_INET6 : AF_UNSPEC;
    ProxyHeader header{ProxyStatus::complete, end + 2,
                       ProxyTextAddress(family, fields[1], fields[3]),
                       ProxyTextAddress(family, fields[2], fields[4])};
    return header.source && header.destination ? header : ProxyHeader{ProxyStatus::invalid};
}

// The source (side 0) or destination (side 1) in a block of two addresses and then two ports.
template <class Ip>
Address::ptr ProxyBinaryAddress(std::string_view block, size_t side) {
    auto address = std::make_shared<Ip>();
    const std::span<uint8_t> bytes = IpBytes(*address->getAddr());
    if (block.size() < 2 * bytes.size() + 4) return nullptr;
    std::ranges::copy(block.substr(side * bytes.size(), bytes.size()), bytes.begin());
    address->setPort(BigEndian16(block.substr(2 * bytes.size() + 2 * side)));
    return address;
}

Address::ptr ProxyUnixAddress(std::string_view block, size_t side) {
    if (block.size() < 2 * kProxyPathSize) return nullptr;
    const std::string_view path = block.substr(side * kProxyPathSize, kProxyPathSize - 1);
    const size_t size = path[0] ? path.find('\0') : path.find_last_not_of('\0') + 1;
    return std::make_shared<UnixAddress>(std::string(path.substr(0, size)));
}

ProxyHeader ParseProxyBinary(std::string_view input) {
    if (input.size() < kProxyBinaryFixedPart) {
        return {ProxyStatus::incomplete, kProxyBinaryFixedPart};
    }
    constexpr char kLocalCommand = 0x20;
    constexpr char kProxyCommand = 0x21;
    const char command = input[12];
    const unsigned family = static_cast<uint8_t>(input[13]) >> 4;
    const unsigned transport = input[13] & 15;
    const size_t size = kProxyBinaryFixedPart + BigEndian16(input.substr(14));
    const bool relayed = command == kProxyCommand && family <= 3 && transport <= 2;
    if (!relayed && command != kLocalCommand) return {ProxyStatus::invalid};
    if (input.size() < size) return {ProxyStatus::incomplete, size};
    if (!relayed || family == 0 || transport == 0) return {ProxyStatus::complete, size};

    // Extensions follow the addresses, and are skipped.
    const std::string_view block = input.substr(0, size).substr(kProxyBinaryFixedPart);
    const auto address = std::array{ProxyBinaryAddress<IPv4Address>,
                                    ProxyBinaryAddress<IPv6Address>, ProxyUnixAddress}[family - 1];
    ProxyHeader header{ProxyStatus::complete, size, address(block, 0), address(block, 1)};
    return header.source ? header : ProxyHeader{ProxyStatus::invalid};
}

}  // namespace

ProxyHeader ParseProxyHeader(std::string_view input) {
    if (CouldStartWith(input, kProxyTextStart)) return ParseProxyLine(input);
    if (CouldStartWith(input, kProxySignature)) return ParseProxyBinary(input);
    return {ProxyStatus::invalid};
}

bool ReadProxyHeader(Socket& socket, Deadline deadline) {
    constexpr size_t kPeekSize = 512;
    std::string input;
    for (;;) {
        // Look first, and then take only what turned out to belong to the header.
        const size_t taken = input.size();
        input.resize(taken + kPeekSize);
        const ssize_t seen = socket.Socket::recv(&input[taken], kPeekSize, MSG_PEEK, deadline);
        if (seen == 0) errno = ECONNRESET;
        if (seen <= 0) return false;
        input.resize(taken + seen);

        const ProxyHeader header = ParseProxyHeader(input);
        if (header.status == ProxyStatus::invalid) {
            errno = EPROTO;
            return false;
        }
        const auto ours = static_cast<ssize_t>(std::min(header.size, input.size()) - taken);
        if (socket.Socket::recv(&input[taken], ours, MSG_WAITALL, deadline) != ours) return false;
        if (header.status == ProxyStatus::complete) {
            if (header.source) socket.setAddresses(header.destination, header.source);
            return true;
        }
    }
}

}  // namespace sylar::detail
