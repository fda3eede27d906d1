#include "sylar/app/listener_stock.h"

#include <fmt/format.h>

#include <algorithm>

#include "sylar/app/listen_address.h"
#include "sylar/app/notice.h"
#include "sylar/net/socket_use.h"

namespace sylar::detail {

ListenerStock::ListenerStock(std::vector<SharedListener> inherited, int supervisor)
    : m_supervisor(supervisor) {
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
        if (server.getError().code == EADDRINUSE) requireNoSpareInTheWay(*failures.back());
        throw std::runtime_error("cannot " + server.getError().message + describeActivated());
    }
    const std::vector<Socket::ptr> sockets = server.getSocks();
    for (size_t i = 0; i < addresses.size(); ++i) {
        const bool anyPort = PortOrPathOf(*addresses[i]).empty();
        m_supplied.emplace_back(sockets.at(first + i), anyPort ? addresses[i]->toString() : "");
    }
}

// SO_REUSEPORT would let both listen, but an upgrade that failed would then have taken clients, and
// one that succeeded would reset those that wait in the old backlog.
void ListenerStock::requireNoSpareInTheWay(const Address& wanted) const {
    for (const auto& [listener, address] : m_spares) {
        if (listener.isActivated() || PortOrPathOf(*address) != PortOrPathOf(wanted)) continue;
        SendNotice(m_supervisor, notice::kInTheWay);
        throw std::runtime_error(fmt::format(
            "cannot listen on {} while the service itself holds {}; stop it and start it again",
            wanted.toString(), address->toString()));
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

void ListenerStock::report() const {
    for (const auto& [socket, name] : m_supplied) {
        SendNotice(m_supervisor, std::string(notice::kListener) + name, socket->getSocket());
    }
}

}  // namespace sylar::detail
