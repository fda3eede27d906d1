#include "sylar/net/address.h"

#include <arpa/inet.h>
#include <net/if.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <ostream>
#include <span>
#include <stdexcept>

#include "sylar/net/host_and_port.h"

namespace sylar {
namespace {

constexpr socklen_t kSunPathOffset = offsetof(sockaddr_un, sun_path);

template <class Native>
const sockaddr* AsSockaddr(const Native& native) {
    return reinterpret_cast<const sockaddr*>(&native);
}

template <class Native>
bool AssignIp(Native& native, const sockaddr* address, socklen_t length) {
    if (length < sizeof native || address->sa_family != AsSockaddr(native)->sa_family) return false;
    std::memcpy(&native, address, sizeof native);
    return true;
}

std::nullptr_t NotAnAddress() {
    errno = EINVAL;
    return nullptr;
}

// A copy of `source` in which each byte is combine(byte, the same byte of the mask).
template <class Combine>
IPAddress::ptr ApplyMask(const IPAddress& source, uint32_t prefixLength, Combine combine) {
    const Address::ptr copy = Address::Create(source.getAddr(), source.getAddrLen());
    const std::span<uint8_t> bytes = detail::IpBytes(*copy->getAddr());
    if (prefixLength > bytes.size() * 8) return NotAnAddress();
    for (uint8_t& byte : bytes) {
        const uint32_t bits = std::min(prefixLength, 8U);
        byte = combine(byte, static_cast<uint8_t>(0xff00 >> bits));
        prefixLength -= bits;
    }
    return std::static_pointer_cast<IPAddress>(copy);
}

}  // namespace

Address::ptr Address::Create(const sockaddr* address, socklen_t length) {
    if (!address || length < sizeof(sa_family_t)) return NotAnAddress();
    ptr result;
    switch (address->sa_family) {
        case AF_INET:
            result = std::make_shared<IPv4Address>();
            break;
        case AF_INET6:
            result = std::make_shared<IPv6Address>();
            break;
        case AF_UNIX:
            result = std::make_shared<UnixAddress>();
            break;
        default:
            result = std::make_shared<UnknownAddress>(address->sa_family);
    }
    if (!result->assign(address, length)) return NotAnAddress();
    return result;
}

std::strong_ordering Address::operator<=>(const Address& other) const noexcept {
    const socklen_t shared = std::min(getAddrLen(), other.getAddrLen());
    const int order = std::memcmp(getAddr(), other.getAddr(), shared);
    return order != 0 ? order <=> 0 : getAddrLen() <=> other.getAddrLen();
}

std::ostream& operator<<(std::ostream& out, const Address& address) {
    return out << address.toString();
}

IPAddress::ptr IPAddress::Create(const char* address, uint16_t port) {
    if (ptr v4 = IPv4Address::Create(address, port)) return v4;
    return IPv6Address::Create(address, port);
}

IPAddress::ptr IPAddress::broadcastAddress(uint32_t prefixLength) const {
    return ApplyMask(*this, prefixLength, [](uint8_t byte, uint8_t mask) { return byte | ~mask; });
}

IPAddress::ptr IPAddress::networkAddress(uint32_t prefixLength) const {
    return ApplyMask(*this, prefixLength, [](uint8_t byte, uint8_t mask) { return byte & mask; });
}

IPAddress::ptr IPAddress::subnetMask(uint32_t prefixLength) const {
    ptr result = ApplyMask(*this, prefixLength, [](uint8_t, uint8_t mask) { return mask; });
    if (result) result->setPort(0);
    return result;
}

IPv4Address::ptr IPv4Address::Create(const char* address, uint16_t port) {
    in_addr parsed;
    if (!address || inet_pton(AF_INET, address, &parsed) != 1) return NotAnAddress();
    return std::make_shared<IPv4Address>(ntohl(parsed.s_addr), port);
}

IPv4Address::IPv4Address(uint32_t address, uint16_t port) noexcept {
    m_address.sin_family = AF_INET;
    m_address.sin_port = htons(port);
    m_address.sin_addr.s_addr = htonl(address);
}

const sockaddr* IPv4Address::getAddr() const noexcept { return AsSockaddr(m_address); }

std::string IPv4Address::toString() const { return getHost() + ':' + std::to_string(getPort()); }

bool IPv4Address::assign(const sockaddr* address, socklen_t length) noexcept {
    if (!AssignIp(m_address, address, length)) return false;
    std::memset(m_address.sin_zero, 0, sizeof m_address.sin_zero);  // Comparisons see it.
    return true;
}

std::string IPv4Address::getHost() const {
    char text[INET_ADDRSTRLEN];
    return inet_ntop(AF_INET, &m_address.sin_addr, text, sizeof text);
}

IPv6Address::ptr IPv6Address::Create(const char* address, uint16_t port) {
    if (!address) return NotAnAddress();
    const char* percent = std::strchr(address, '%');
    const std::string host = percent ? std::string(address, percent) : address;
    in6_addr parsed;
    if (inet_pton(AF_INET6, host.c_str(), &parsed) != 1) return NotAnAddress();
    auto result = std::make_shared<IPv6Address>(parsed.s6_addr, port);
    if (percent) {
        const auto number = detail::ParseDecimal<uint32_t>(percent + 1);
        result->m_address.sin6_scope_id = number ? *number : if_nametoindex(percent + 1);
        if (result->m_address.sin6_scope_id == 0) return NotAnAddress();
    }
    return result;
}

IPv6Address::IPv6Address(const uint8_t address[16], uint16_t port) noexcept : IPv6Address() {
    m_address.sin6_port = htons(port);
    std::memcpy(&m_address.sin6_addr, address, sizeof m_address.sin6_addr);
}

const sockaddr* IPv6Address::getAddr() const noexcept { return AsSockaddr(m_address); }

std::string IPv6Address::toString() const {
    return '[' + getHost() + "]:" + std::to_string(getPort());
}

bool IPv6Address::assign(const sockaddr* address, socklen_t length) noexcept {
    return AssignIp(m_address, address, length);
}

std::string IPv6Address::getHost() const {
    char text[INET6_ADDRSTRLEN];
    std::string host = inet_ntop(AF_INET6, &m_address.sin6_addr, text, sizeof text);
    if (const uint32_t zone = m_address.sin6_scope_id) {
        host += '%';
        host += if_indextoname(zone, text) ? std::string(text) : std::to_string(zone);
    }
    return host;
}

UnixAddress::UnixAddress(const std::string& path) {
    if (path.size() >= sizeof m_address.sun_path) {
        throw std::length_error("the socket path \"" + path + "\" is longer than " +
                                std::to_string(sizeof m_address.sun_path - 1) + " bytes");
    }
    m_address.sun_family = AF_UNIX;
    path.copy(m_address.sun_path, path.size());
    if (path.starts_with('@')) m_address.sun_path[0] = '\0';
    if (isFile() && path.find('\0') != std::string::npos) {
        throw std::invalid_argument("a socket path holds a NUL byte");
    }
    m_length = kSunPathOffset + path.size() + (isFile() ? 1 : 0);
}

std::string UnixAddress::getPath() const {
    const size_t size = m_length - kSunPathOffset;
    return {m_address.sun_path, isFile() ? strnlen(m_address.sun_path, size) : size};
}

const sockaddr* UnixAddress::getAddr() const noexcept { return AsSockaddr(m_address); }

std::string UnixAddress::toString() const {
    std::string path = getPath();
    std::replace(path.begin(), path.end(), '\0', '@');
    return path.empty() ? "(unnamed)" : path;
}

bool UnixAddress::assign(const sockaddr* address, socklen_t length) noexcept {
    // The kernel reports a datagram from an unnamed socket with no address at all.
    if (length >= kSunPathOffset && address->sa_family != AF_UNIX) return false;
    m_address = {};
    m_length = std::clamp<socklen_t>(length, kSunPathOffset, sizeof m_address);
    std::memcpy(&m_address, address, std::min(length, m_length));
    m_address.sun_family = AF_UNIX;
    if (isFile()) {
        const size_t longest = sizeof m_address.sun_path - 1;
        m_length = kSunPathOffset + strnlen(m_address.sun_path, longest) + 1;
    }
    return true;
}

const sockaddr* UnknownAddress::getAddr() const noexcept { return AsSockaddr(m_address); }

std::string UnknownAddress::toString() const {
    return "(unknown address of family " + std::to_string(getFamily()) + ')';
}

bool UnknownAddress::assign(const sockaddr* address, socklen_t length) noexcept {
    if (length < sizeof(sa_family_t) || length > sizeof m_address) return false;
    if (address->sa_family != getFamily()) return false;
    std::memcpy(&m_address, address, length);
    m_length = length;
    return true;
}

}  // namespace sylar
