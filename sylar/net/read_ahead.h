#pragma once

#include <memory>

#include "sylar/net/socket.h"

namespace sylar {

/// Takes over the reading of a stream socket, so that io_uring can keep one receive under way
/// across calls instead of starting one for each. On other back ends, and for TLS, it only passes
/// calls on.
///
/// As with any buffered reader, nothing else may read the socket or wait for it to be readable,
/// and what is unread when this object ends is lost. It stops taking bytes once it holds 16 KiB;
/// what arrives in the same turn of the worker's loop comes on top, up to 1 MiB.
///
/// One fiber or thread may use it at a time. Until it is destroyed, the IOManager on which it last
/// read does not stop.
class ReadAhead {
public:
    explicit ReadAhead(Socket::ptr socket);

    /// Parks until the kernel has let go, so the caller must hold no thread lock.
    ~ReadAhead();

    /// As `Socket::recv`.
    ssize_t recv(void* buffer, size_t size, Timeout timeout = {});

    /// How many bytes have been taken from the socket and not yet read. Only for the worker that
    /// read last.
    size_t held() const noexcept;

private:
    class Receiver;

    const std::unique_ptr<Receiver> m_receiver;
};

}  // namespace sylar
