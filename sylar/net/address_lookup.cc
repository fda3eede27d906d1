// The parts of Address that ask the system: names and interfaces.
#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "sylar/net/address.h"
#include "sylar/net/host_and_port.h"
#include "sylar/scheduler/offload.h"

namespace sylar {
namespace {

constexpr size_t kLongestHostAndPort = NI_MAXHOST + NI_MAXSERV;

struct Resolution {
    std::vector<Address::ptr> addresses{};
    int code = 0;
    std::string reason{};
};

Resolution Unresolved(int code, std::string reason = "") { return {{}, code, std::move(reason)}; }

int ErrnoOfResolver(int status) {
    switch (status) {
        case EAI_AGAIN:
            return EAGAIN;
        case EAI_MEMORY:
            return ENOMEM;
        case EAI_FAMILY:
        case EAI_SERVICE:
        case EAI_SOCKTYPE:
            return EINVAL;
        default:
            return EHOSTUNREACH;
    }
}

// Blocks its thread.
Resolution AskResolver(const detail::HostAndPort& name, const addrinfo& hints) {
    addrinfo* first = nullptr;
    const char* service = name.port.empty() ? nullptr : name.port.c_str();
    const int status = getaddrinfo(name.host.c_str(), service, &hints, &first);
    if (status == EAI_SYSTEM) return Unresolved(errno);
    if (status != 0) return Unresolved(ErrnoOfResolver(status), gai_strerror(status));

    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    Resolution result;
    for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
        Address::ptr address = Address::Create(entry->ai_addr, entry->ai_addrlen);
        const auto same = [&](const Address::ptr& other) { return *other == *address; };
        if (address && std::ranges::none_of(result.addresses, same)) {
            result.addresses.push_back(std::move(address));
        }
    }
    return result;
}

Resolution Resolve(const std::string& text, addrinfo hints, Deadline deadline) {
    if (text.empty()) return Unresolved(EINVAL, "the name is empty");
    if (text.size() > kLongestHostAndPort) return Unresolved(EINVAL, "the name is too long");
    if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
        return Unresolved(EINVAL, "the name holds a space or a control character");
    }
    auto name = detail::SplitHostAndPort(text);
    if (!name) return Unresolved(EINVAL, "expected [address] or [address]:port");
    if (name->host.empty() || name->host == "*") {
        name->host = hints.ai_family == AF_INET6 ? "::" : "0.0.0.0";
    }

    // getaddrinfo would wrap 70000 round to 4464, and read "010.1" as 8.0.0.1.
    const auto port = name->port.empty() ? 0 : detail::ParseDecimal<uint16_t>(name->port);
    if (!port && name->port.find_first_not_of("+-0123456789") == std::string::npos) {
        return Unresolved(EINVAL, "the port is not between 0 and 65535");
    }
    if (const auto literal = IPAddress::Create(name->host.c_str(), port.value_or(0))) {
        if (port) return {{literal}};
        hints.ai_family = literal->getFamily();
    } else if (name->host.find_first_not_of("0123456789.") == std::string::npos ||
               name->host.find_first_of(":/") != std::string::npos) {
        return Unresolved(EINVAL, "expected a name or an IP address, and then perhaps :port");
    }

    auto answer = Offload([name = *name, hints] { return AskResolver(name, hints); }, deadline);
    return answer ? std::move(*answer) : Unresolved(ToErrno(answer.error()));
}

}  // namespace

bool Address::Lookup(std::vector<ptr>& result, const std::string& host, int family, int type,
                     int protocol, Timeout timeout, NetError* error) {
    addrinfo hints{};
    hints.ai_family = family;
    hints.ai_socktype = type;
    hints.ai_protocol = protocol;
    const Resolution found = Resolve(host, hints, timeout.deadline());
    if (found.addresses.empty()) {
        const std::string action = "look up \"" + host.substr(0, kLongestHostAndPort) + '"';
        detail::ReportError(NetError::Of(NetError::Step::lookup, found.code, action, found.reason),
                            error);
        return false;
    }
    result.insert(result.end(), found.addresses.begin(), found.addresses.end());
    return true;
}

Address::ptr Address::LookupAny(const std::string& host, int family, int type, int protocol,
                                Timeout timeout) {
    return LookupAnyIPAddress(host, family, type, protocol, timeout);
}

IPAddress::ptr Address::LookupAnyIPAddress(const std::string& host, int family, int type,
                                           int protocol, Timeout timeout) {
    std::vector<ptr> found;
    if (!Lookup(found, host, family, type, protocol, timeout)) return nullptr;
    return std::dynamic_pointer_cast<IPAddress>(found.front());
}

bool Address::GetInterfaceAddresses(std::multimap<std::string, WithPrefix>& result, int family) {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) return false;
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);

    const size_t before = result.size();
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || !entry->ifa_netmask) continue;
        const int found = entry->ifa_addr->sa_family;
        if (found != AF_INET && found != AF_INET6) continue;
        if (family != AF_UNSPEC && family != found) continue;
        uint32_t prefix = 0;
        for (const uint8_t byte : detail::IpBytes(*entry->ifa_netmask)) {
            prefix += std::popcount(byte);
        }
        const socklen_t length = found == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
        result.emplace(entry->ifa_name, WithPrefix(Create(entry->ifa_addr, length), prefix));
    }
    return result.size() > before;
}

bool Address::GetInterfaceAddresses(std::vector<WithPrefix>& result, const std::string& interface,
                                    int family) {
    const size_t before = result.size();
    if (interface.empty() || interface == "*") {
        if (family != AF_INET6) result.emplace_back(std::make_shared<IPv4Address>(), 0);
        if (family != AF_INET) result.emplace_back(std::make_shared<IPv6Address>(), 0);
        return true;
    }
    std::multimap<std::string, WithPrefix> all;
    GetInterfaceAddresses(all, family);
    for (const auto& [name, address] : all) {
        if (name == interface) result.push_back(address);
    }
    return result.size() > before;
}

}  // namespace sylar
