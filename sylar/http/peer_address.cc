// The only calls of the sessions that need the socket layer, which the engines do without.
#include "sylar/http/http_session.h"
#include "sylar/http/ws_endpoint.h"
#include "sylar/net/socket.h"

namespace sylar::http {
namespace {

std::string PeerOf(const Socket::ptr& socket) {
    return socket ? socket->getRemoteAddress()->toString() : std::string();
}

}  // namespace

std::string HttpSession::getRemoteAddressString() const { return PeerOf(getSocket()); }

std::string WSEndpoint::getRemoteAddressString() const { return PeerOf(getSocket()); }

}  // namespace sylar::http
