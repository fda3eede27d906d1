#include "sylar/app/listener_stock.h"

#include <fmt/format.h>

#include <algorithm>

#include "sylar/app/listen_address.h"
#include "sylar/app/notice.h"
#include "sylar/net/socket_use.h"

namespace sylar::detail {
namespace {

std::string ListenerNameFor(const Address& address) {
    const auto* ip = dynamic_cast<const IPAddress*>(&address);
    return ip && ip->getPort() == 0 ? address.toString() : "";
}

}  // namespace

ListenerStock::ListenerStock(std::vector<SharedListener> inherited) {
    for (SharedListener& listener : inherited) {
        Address::ptr address = LocalAddressOf(listener.fd.get());
        if (!address) address = std::make_shared<UnknownAddress>();
        m_spares.push_back({std::move(listener), std::move(address)});
    }
}

template <class Predicate>
bool ListenerStock::adoptFirst(TcpServer& server, bool tls, Predicate fits) {
    const auto spare = std::ranges::find_if(m_spares, fits);
    if (spare == m_spares.end()) return false;
    SharedListener& listener = spare->listener;
    if (!server.adopt(listener.fd.get(), tls)) throw std::runtime_error(server.getError().message);
    listener.fd.release();
    m_supplied.emplace_back(server.getSocks().back(), listener.name);
    m_spares.erase(spare);
    return true;
}

void ListenerStock::supply(TcpServer& server, const std::vector<std::string>& addresses, bool tls) {
    std::vector<Address::ptr> missing;
    for (const std::string& text : addresses) {
        if (text.starts_with(kActivatedPrefix)) {
            const auto named = [&](const Spare& spare) { return spare.listener.name == text; };
            if (!adoptFirst(server, tls, named)) {
                throw std::runtime_error(
                    fmt::format("no socket was passed for {}{}", text, describeActivated()));
            }
            while (adoptFirst(server, tls, named)) {
            }
        }
        for (const Address::ptr& wanted : ResolveListenAddress(text)) {
            const auto same = [&](const Spare& spare) {
                return *spare.address == *wanted || spare.listener.name == wanted->toString();
            };
            if (!adoptFirst(server, tls, same)) missing.push_back(wanted);
        }
    }
    if (!missing.empty()) bindNew(server, missing, tls);
}

void ListenerStock::bindNew(TcpServer& server, const std::vector<Address::ptr>& addresses,
                            bool tls) {
    const size_t first = server.getSocks().size();
    if (std::vector<Address::ptr> failures; !server.bind(addresses, failures, tls)) {
        throw std::runtime_error("cannot " + server.getError().message + describeActivated());
    }
    const std::vector<Socket::ptr> sockets = server.getSocks();
    for (size_t i = 0; i < addresses.size(); ++i) {
        m_supplied.emplace_back(sockets.at(first + i), ListenerNameFor(*addresses[i]));
    }
}

std::string ListenerStock::describeActivated() const {
    std::string text;
    for (const auto& [listener, address] : m_spares) {
        if (!listener.isActivated()) continue;
        text += fmt::format("; {} at {} is unused", listener.name, address->toString());
    }
    return text;
}

void ListenerStock::closeUnused() {
    if (const std::string unused = describeActivated(); !unused.empty()) {
        throw std::runtime_error("each socket from systemd needs a server" + unused);
    }
    m_spares.clear();
}

void ListenerStock::report(int supervisor) const {
    for (const auto& [socket, name] : m_supplied) {
        SendNotice(supervisor, std::string(notice::kListener) + name, socket->getSocket());
    }
}

}  // namespace sylar::detail
