// Internal. The Transport of real connections, plain or TLS.
#pragma once

#include "sylar/http/transport.h"
#include "sylar/net/socket.h"

namespace sylar::http::detail {

class SocketTransport final : public Transport {
public:
    explicit SocketTransport(Socket::ptr socket) noexcept : Transport(std::move(socket)) {}

    /// A TLS stream that ends without close_notify may have been cut, and gives ECONNRESET.
    ssize_t receive(char* data, size_t size, Deadline deadline) override;
    ssize_t send(std::span<const iovec> parts, More more, Deadline deadline) override;
    ssize_t sendFile(int file, uint64_t offset, size_t size, Deadline deadline) override;
    void finishSending(Deadline deadline) override { m_socket->shutdownWrite(deadline); }
    void abort() override { m_socket->shutdown(); }
    void reset() override;
};

}  // namespace sylar::http::detail
