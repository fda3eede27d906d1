#include "sylar/http/socket_transport.h"

#include <cerrno>

#include "sylar/base/system_calls.h"
#include "sylar/net/ssl_socket.h"

namespace sylar::http::detail {

ssize_t SocketTransport::receive(char* data, size_t size, Deadline deadline) {
    const ssize_t count = m_socket->recv(data, size, 0, deadline);
    if (count != 0) return count;
    const auto* tls = dynamic_cast<const SSLSocket*>(m_socket.get());
    if (!tls || tls->endedCleanly()) return 0;
    errno = ECONNRESET;
    return -1;
}

ssize_t SocketTransport::send(std::span<const iovec> parts, More more, Deadline deadline) {
    const int flags = more == More::yes ? sylar::detail::kMoreToSend : 0;
    if (parts.size() > 1) return m_socket->send(parts.data(), parts.size(), flags, deadline);
    return m_socket->send(parts[0].iov_base, parts[0].iov_len, flags, deadline);
}

ssize_t SocketTransport::sendFile(int file, uint64_t offset, size_t size, Deadline deadline) {
    return m_socket->sendFile(file, static_cast<off_t>(offset), size, deadline);
}

void SocketTransport::reset() {
    m_socket->setOption(SOL_SOCKET, SO_LINGER, ::linger{1, 0});
    m_socket->Socket::close();  // Without a close_notify.
}

}  // namespace sylar::http::detail
