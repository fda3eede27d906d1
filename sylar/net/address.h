// Socket addresses. They are plain values: any thread may use them, and only lookups park.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sylar/net/net_error.h"
#include "sylar/net/timeout.h"

namespace sylar {

class IPAddress;

class Address {
public:
    using ptr = std::shared_ptr<Address>;
    /// An interface's address with the length of its network prefix.
    using WithPrefix = std::pair<ptr, uint32_t>;

    virtual ~Address() = default;

    /// Copies a system address. Null if `address` is null or too short for its family.
    static ptr Create(const sockaddr* address, socklen_t length);

    /// Appends the addresses of `host`, best first and each once. It is "name", "name:port",
    /// "name:service", "1.2.3.4:port", "::1" or "[::1]:port"; ":port" and "*:port" stand for
    /// every interface.
    ///
    /// A number is converted on the spot, whatever `family` says. A name is resolved on the
    /// offload pool while the caller parks. On failure errno and `error` give the cause.
    static bool Lookup(std::vector<ptr>& result, const std::string& host, int family = AF_INET,
                       int type = 0, int protocol = 0, Timeout timeout = {},
                       NetError* error = nullptr);

    /// The first address that `Lookup` finds, or null with errno set.
    static ptr LookupAny(const std::string& host, int family = AF_INET, int type = 0,
                         int protocol = 0, Timeout timeout = {});
    static std::shared_ptr<IPAddress> LookupAnyIPAddress(const std::string& host,
                                                         int family = AF_INET, int type = 0,
                                                         int protocol = 0, Timeout timeout = {});

    /// Adds the addresses of this machine's interfaces, by interface name. False if there is none.
    static bool GetInterfaceAddresses(std::multimap<std::string, WithPrefix>& result,
                                      int family = AF_INET);
    /// The same for one interface. "" and "*" give the wildcard address.
    static bool GetInterfaceAddresses(std::vector<WithPrefix>& result, const std::string& interface,
                                      int family = AF_INET);

    virtual const sockaddr* getAddr() const noexcept = 0;
    sockaddr* getAddr() noexcept { return const_cast<sockaddr*>(std::as_const(*this).getAddr()); }
    virtual socklen_t getAddrLen() const noexcept = 0;
    int getFamily() const noexcept { return getAddr()->sa_family; }

    /// "1.2.3.4:80", "[::1]:80", a path, or "@name" in the abstract namespace.
    virtual std::string toString() const = 0;

    /// Becomes a copy of a system address. False, with no change, if that is of another family.
    virtual bool assign(const sockaddr* address, socklen_t length) noexcept = 0;

    std::strong_ordering operator<=>(const Address& other) const noexcept;
    bool operator==(const Address& other) const noexcept { return std::is_eq(*this <=> other); }
};

std::ostream& operator<<(std::ostream& out, const Address& address);

class IPAddress : public Address {
public:
    using ptr = std::shared_ptr<IPAddress>;

    /// Converts "1.2.3.4", "::1" or "fe80::1%eth0". Null, with EINVAL, for anything else.
    static ptr Create(const char* address, uint16_t port = 0);

    using Address::getAddr;
    const sockaddr* getAddr() const noexcept final { return &m_address.any; }
    socklen_t getAddrLen() const noexcept final;
    std::string toString() const final;
    bool assign(const sockaddr* address, socklen_t length) noexcept final;

    uint16_t getPort() const noexcept;
    void setPort(uint16_t port) noexcept;

    /// The address without its port or brackets.
    std::string getHost() const;

    /// This address with all host bits set. Like the next two, it is null if `prefixLength` is
    /// longer than the address.
    ptr broadcastAddress(uint32_t prefixLength) const;
    /// This address with all host bits clear.
    ptr networkAddress(uint32_t prefixLength) const;
    ptr subnetMask(uint32_t prefixLength) const;

protected:
    /// The wildcard address of `family`.
    IPAddress(sa_family_t family, uint16_t port) noexcept;

    union {
        sockaddr_in6 v6;
        sockaddr_in v4;
        sockaddr any;
    } m_address{};

private:
    bool isV6() const noexcept { return m_address.any.sa_family == AF_INET6; }
};

class IPv4Address final : public IPAddress {
public:
    using ptr = std::shared_ptr<IPv4Address>;

    /// Converts dotted decimal. Null, with EINVAL, for anything else.
    static ptr Create(const char* address, uint16_t port = 0);

    /// Both numbers are in host byte order.
    explicit IPv4Address(uint32_t address = INADDR_ANY, uint16_t port = 0) noexcept;
};

class IPv6Address final : public IPAddress {
public:
    using ptr = std::shared_ptr<IPv6Address>;

    /// Converts the text form, with or without a "%zone". Null, with EINVAL, for anything else.
    static ptr Create(const char* address, uint16_t port = 0);

    /// The wildcard address.
    IPv6Address() noexcept : IPAddress(AF_INET6, 0) {}
    explicit IPv6Address(const uint8_t address[16], uint16_t port = 0) noexcept;
};

class UnixAddress final : public Address {
public:
    using ptr = std::shared_ptr<UnixAddress>;

    /// A leading NUL or '@' names a socket in Linux's abstract namespace, which has no file, and
    /// an empty path is the unnamed address. Throws `std::length_error` beyond 107 bytes, and
    /// `std::invalid_argument` for a NUL inside a file's path.
    explicit UnixAddress(const std::string& path = "");

    /// The path, which starts with a NUL if it is abstract.
    std::string getPath() const;
    /// Whether binding to this address creates a file.
    bool isFile() const noexcept { return m_address.sun_path[0] != '\0'; }

    using Address::getAddr;
    const sockaddr* getAddr() const noexcept override;
    socklen_t getAddrLen() const noexcept override { return m_length; }
    std::string toString() const override;
    bool assign(const sockaddr* address, socklen_t length) noexcept override;

private:
    sockaddr_un m_address{};
    socklen_t m_length;
};

/// An address of any other family, or of a socket that has none.
class UnknownAddress final : public Address {
public:
    using ptr = std::shared_ptr<UnknownAddress>;

    explicit UnknownAddress(int family = AF_UNSPEC) noexcept { m_address.ss_family = family; }

    using Address::getAddr;
    const sockaddr* getAddr() const noexcept override;
    socklen_t getAddrLen() const noexcept override { return m_length; }
    std::string toString() const override;
    bool assign(const sockaddr* address, socklen_t length) noexcept override;

private:
    sockaddr_storage m_address{};
    socklen_t m_length = sizeof(sockaddr);
};

}  // namespace sylar
