#include "sylar/app/listen_address.h"

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

#include "sylar/net/host_and_port.h"

namespace sylar::detail {
namespace {

[[noreturn]] void RefuseListenAddress(const std::string& text) {
    throw std::runtime_error(fmt::format(
        "expected an address such as 127.0.0.1:8020, eth0:80 or ./app.sock, but found \"{}\"",
        text));
}

// A bare word, such as "8020" or "localhost", is more likely half an address than a file's name.
bool IsUnixPath(std::string_view text) {
    if (text.starts_with('/') || text.starts_with('.') || text.starts_with('@')) return true;
    return text.find(':') == text.npos && (text.find('/') != text.npos || text.ends_with(".sock"));
}

std::vector<Address::ptr> AddressesOfInterface(const HostAndPort& name) {
    std::vector<Address::WithPrefix> found;
    const auto port = ParseDecimal<uint16_t>(name.port);
    if (!port || !Address::GetInterfaceAddresses(found, name.host)) return {};
    std::vector<Address::ptr> addresses;
    for (const auto& [address, prefix] : found) {
        static_cast<IPAddress&>(*address).setPort(*port);
        addresses.push_back(address);
    }
    return addresses;
}

}  // namespace

std::vector<Address::ptr> ResolveListenAddress(const std::string& text) {
    if (text.starts_with(kActivatedPrefix)) return {};
    if (IsUnixPath(text)) return {std::make_shared<UnixAddress>(text)};
    const auto name = SplitHostAndPort(text);
    if (!name || name->port.empty()) RefuseListenAddress(text);

    std::vector<Address::ptr> addresses;
    if (!IPAddress::Create(name->host.c_str())) addresses = AddressesOfInterface(*name);
    if (!addresses.empty()) return addresses;
    NetError error;
    if (!Address::Lookup(addresses, text, AF_INET, SOCK_STREAM, 0, {}, &error)) {
        throw std::runtime_error(error.message);
    }
    return {addresses.front()};
}

std::string PortOrPathOf(const Address& address) {
    const auto* ip = dynamic_cast<const IPAddress*>(&address);
    if (ip) return ip->getPort() == 0 ? "" : fmt::format(":{}", ip->getPort());
    const auto* local = dynamic_cast<const UnixAddress*>(&address);
    if (!local || !local->isFile()) return address.toString();
    return std::filesystem::absolute(local->getPath()).lexically_normal();
}

std::string CheckListenAddress(const std::string& text) try {
    ResolveListenAddress(text);
    return {};
} catch (const std::exception& error) {
    return error.what();
}

}  // namespace sylar::detail
