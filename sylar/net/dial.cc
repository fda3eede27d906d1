#include "sylar/net/dial.h"

#include <algorithm>

#include "sylar/base/parker.h"
#include "sylar/net/host_and_port.h"
#include "sylar/net/socket_use.h"
#include "sylar/net/ssl_socket.h"

namespace sylar {
namespace {

using DialStep = NetError::Step;

// An equal share of what is left, for one of `attempts` that are still to be made.
Timeout ShareOf(Timeout whole, size_t attempts) {
    const Deadline end = std::min(whole.deadline(), Parker::OfTask().scopeDeadline());
    if (end.isNever() || attempts == 1) return whole;
    const Clock::duration share = end.remaining() / static_cast<Clock::rep>(attempts);
    return Deadline(whole.given() ? share : std::min(share, detail::DefaultConnectTimeout()));
}

Socket::ptr Unconnected(const Address::ptr& address, const DialOptions& options) {
    if (!options.tls) return Socket::CreateTCP(address);
    const SSLSocket::ptr socket = SSLSocket::CreateTCP(address, options.tls);
    socket->setHostName(options.serverName);
    return socket;
}

}  // namespace

Socket::ptr Dial(const std::vector<Address::ptr>& addresses, const DialOptions& options,
                 NetError* error) {
    NetError failure;
    size_t left = addresses.size();
    for (const Address::ptr& address : addresses) {
        Socket::ptr socket = Unconnected(address, options);
        const std::string peer = address ? address->toString() : "nothing";
        if (!socket->Socket::connect(address, ShareOf(options.timeout, left--))) {
            const int code = errno;
            std::string action = failure ? failure.message + "; connect to " : "connect to ";
            failure = NetError::Of(DialStep::connect, code, action.append(peer));
            if (code == ECANCELED) break;
            continue;
        }
        // A server that has answered and then fails the handshake is not a reason to try another.
        auto* secure = dynamic_cast<SSLSocket*>(socket.get());
        const Deadline deadline = options.timeout.deadlineOr(detail::DefaultConnectTimeout());
        if (!secure || secure->handshake(deadline)) return socket;
        const int code = errno;
        failure = NetError::Of(DialStep::tls, code, "TLS with " + peer, secure->getTlsError());
        break;
    }
    if (!failure) failure = NetError::Of(DialStep::connect, EDESTADDRREQ, "connect");
    detail::ReportError(std::move(failure), error);
    return nullptr;
}

Socket::ptr Dial(const std::string& hostAndPort, const DialOptions& options, NetError* error) {
    const auto name = detail::SplitHostAndPort(hostAndPort);
    if (name && (name->host.empty() || name->port.empty())) {
        const std::string action = "connect to \"" + hostAndPort + '"';
        detail::ReportError(NetError::Of(DialStep::lookup, EINVAL, action, "expected host:port"),
                            error);
        return nullptr;
    }
    std::vector<Address::ptr> addresses;
    const bool found =
        Address::Lookup(addresses, hostAndPort, AF_UNSPEC, SOCK_STREAM, 0, options.timeout, error);
    if (!found || !name) return nullptr;
    DialOptions named = options;
    if (named.serverName.empty()) named.serverName = name->host;
    return Dial(addresses, named, error);
}

}  // namespace sylar
