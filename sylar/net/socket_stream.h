#pragma once

#include <string>

#include "sylar/net/socket.h"
#include "sylar/net/stream.h"

namespace sylar {

/// A connected Socket or SSLSocket as a Stream. One fiber may read while another writes.
class SocketStream : public Stream {
public:
    using ptr = std::shared_ptr<SocketStream>;

    /// An `owner` closes the socket when it is destroyed.
    explicit SocketStream(Socket::ptr socket, bool owner = true) noexcept
        : m_socket(std::move(socket)), m_owner(owner) {}
    SocketStream(const SocketStream&) = delete;
    SocketStream& operator=(const SocketStream&) = delete;
    ~SocketStream() override;

    int read(void* buffer, size_t size) override;
    int write(const void* data, size_t size) override;
    using Stream::read;
    using Stream::write;

    /// Closes the socket, whether or not this is its owner.
    void close() override { m_socket->close(); }

    const Socket::ptr& getSocket() const noexcept { return m_socket; }
    bool isConnected() const noexcept { return m_socket->isConnected(); }
    Address::ptr getRemoteAddress() const { return m_socket->getRemoteAddress(); }
    Address::ptr getLocalAddress() const { return m_socket->getLocalAddress(); }
    std::string getRemoteAddressString() const { return getRemoteAddress()->toString(); }
    std::string getLocalAddressString() const { return getLocalAddress()->toString(); }

protected:
    int readBy(void* buffer, size_t size, Deadline deadline) override;
    int writeBy(const void* data, size_t size, Deadline deadline) override;

    Socket::ptr m_socket;
    bool m_owner;
};

}  // namespace sylar
