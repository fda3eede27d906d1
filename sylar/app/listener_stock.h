// Internal. Gives servers their listeners: inherited ones where they fit, and otherwise new ones.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sylar/app/inheritance.h"
#include "sylar/net/tcp_server.h"

namespace sylar::detail {

/// For one thread at a time.
class ListenerStock {
public:
    /// `supervisor` is the channel to one, or -1.
    ListenerStock(std::vector<SharedListener> inherited, int supervisor);

    /// Has `server` listen on the configured `addresses`. Throws `std::runtime_error`.
    void supply(TcpServer& server, const std::vector<std::string>& addresses, bool tls);

    /// Closes the inherited listeners that no server took. One from systemd would go on queueing
    /// clients that nobody answers, so for that it throws `std::runtime_error`.
    void closeUnused();

    /// Sends the supervisor each listener that has been supplied.
    void report() const;

private:
    struct Spare {
        SharedListener listener;
        Address::ptr address;
    };

    template <class Predicate>
    bool adoptFirst(TcpServer& server, bool tls, Predicate fits);
    void bindNew(TcpServer& server, const std::vector<Address::ptr>& addresses, bool tls);
    void requireNoSpareInTheWay(const Address& wanted) const;
    std::string describeActivated() const;

    const int m_supervisor;
    std::vector<Spare> m_spares;
    std::vector<std::pair<Socket::ptr, std::string>> m_supplied;  // With their names.
};

}  // namespace sylar::detail
