// Internal. The bytes under a connection. The protocol engines know only this interface, so tests
// and fuzzers can run them from memory. A call that fails returns -1 and sets errno, which is
// ETIMEDOUT at its deadline.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <memory>
#include <span>

#include "sylar/base/deadline.h"

namespace sylar {
class Socket;
}

namespace sylar::http::detail {

/// Whether more bytes follow at once, so that these need not fill a packet of their own.
enum class More : bool { no, yes };

/// One fiber may receive while another sends.
class Transport {
public:
    explicit Transport(std::shared_ptr<Socket> socket = nullptr) noexcept
        : m_socket(std::move(socket)) {}
    virtual ~Transport() = default;

    /// Returns 0 at the end of the stream.
    virtual ssize_t receive(char* data, size_t size, Deadline deadline) = 0;

    /// These may send less than they were given. `sendFile` returns 0 at the end of the file.
    virtual ssize_t send(std::span<const iovec> parts, More more, Deadline deadline) = 0;
    virtual ssize_t sendFile(int file, uint64_t offset, size_t size, Deadline deadline) = 0;

    /// Tells the peer that nothing more will be sent.
    virtual void finishSending(Deadline deadline) = 0;

    /// Ends both directions, and with them every call that waits. Any thread may call it.
    virtual void abort() = 0;

    /// Ends the connection in a way that the peer cannot take for the end of a message.
    virtual void reset() = 0;

    /// Null where there is none.
    const std::shared_ptr<Socket>& socket() const noexcept { return m_socket; }

    /// Finishes sending, and drops what the peer still sends until it ends or a short time is up.
    /// Closing on unread input would reset the connection, which can destroy our last words.
    [[gnu::noinline]] void linger();

protected:
    const std::shared_ptr<Socket> m_socket;
};

/// How long a closing connection waits for its peer.
inline constexpr std::chrono::seconds kLingerTime{2};

}  // namespace sylar::http::detail
