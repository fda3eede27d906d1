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

IPAddress::IPAddress(sa_family_t family, uint16_t port) noexcept {
    m_address.any.sa_family = family;
    setPort(port);
}

socklen_t IPAddress::getAddrLen() const noexcept {
    return isV6() ? sizeof m_address.v6 : sizeof m_address.v4;
}

std::string IPAddress::toString() const {
    return (isV6() ? '[' + getHost() + ']' : getHost()) + ':' + std::to_string(getPort());
}

bool IPAddress::assign(const sockaddr* address, socklen_t length) noexcept {
    if (length < getAddrLen() || address->sa_family != getFamily()) return false;
    // The padding of an IPv4 address stays zero, because comparisons see it.
    std::memmove(&m_address, address, isV6() ? getAddrLen() : offsetof(sockaddr_in, sin_zero));
    return true;
}

uint16_t IPAddress::getPort() const noexcept {
    return ntohs(isV6() ? m_address.v6.sin6_port : m_address.v4.sin_port);
}

void IPAddress::setPort(uint16_t port) noexcept {
    (isV6() ? m_address.v6.sin6_port : m_address.v4.sin_port) = htons(port);
}

std::string IPAddress::getHost() const {
    char text[INET6_ADDRSTRLEN];
    if (!isV6()) return inet_ntop(AF_INET, &m_address.v4.sin_addr, text, sizeof text);
    std::string host = inet_ntop(AF_INET6, &m_address.v6.sin6_addr, text, sizeof text);
    if (const uint32_t zone = m_address.v6.sin6_scope_id) {
        host += '%';
        host += if_indextoname(zone, text) ? std::string(text) : std::to_string(zone);
    }
    return host;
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

IPv4Address::IPv4Address(uint32_t address, uint16_t port) noexcept : IPAddress(AF_INET, port) {
    m_address.v4.sin_addr.s_addr = htonl(address);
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
        result->m_address.v6.sin6_scope_id = number ? *number : if_nametoindex(percent + 1);
        if (result->m_address.v6.sin6_scope_id == 0) return NotAnAddress();
    }
    return result;
}

IPv6Address::IPv6Address(const uint8_t address[16], uint16_t port) noexcept
    : IPAddress(AF_INET6, port) {
    std::memcpy(&m_address.v6.sin6_addr, address, sizeof m_address.v6.sin6_addr);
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
