#include "sylar/net/socket_stream.h"

#include <algorithm>
#include <climits>

namespace sylar {
namespace {

size_t FittingInt(size_t size) { return std::min<size_t>(size, INT_MAX); }

}  // namespace

SocketStream::~SocketStream() {
    if (m_owner && m_socket) m_socket->close();
}

int SocketStream::read(void* buffer, size_t size) {
    return static_cast<int>(m_socket->recv(buffer, FittingInt(size)));
}

int SocketStream::write(const void* data, size_t size) {
    return static_cast<int>(m_socket->send(data, FittingInt(size)));
}

int SocketStream::readBy(void* buffer, size_t size, Deadline deadline) {
    return static_cast<int>(m_socket->recv(buffer, FittingInt(size), deadline));
}

int SocketStream::writeBy(const void* data, size_t size, Deadline deadline) {
    return static_cast<int>(m_socket->send(data, FittingInt(size), deadline));
}

}  // namespace sylar
