// Internal. One TLS connection over a Socket's plain reads and writes.
//
// OpenSSL never touches the descriptor. It reads and writes two queues of ciphertext, under
// m_lock, and so never waits. The waiting is done outside that lock, by at most one reader and one
// writer, which is why they do not hold each other up:
//
//   socket --fill--> m_incoming --SSL_read--> reader
//   writer --SSL_write--> m_outgoing --swap--> m_sending --flush--> socket
//
// A queue holds memory only while it holds bytes or a call is under way.
#pragma once

#include <atomic>
#include <span>
#include <string>

#include "sylar/net/byte_queue.h"
#include "sylar/net/socket.h"
#include "sylar/net/tls_context.h"
#include "sylar/sync/fiber_mutex.h"

struct ssl_st;

namespace sylar::detail {

/// Calls fail as SSLSocket's do, and any thread may make them.
class TlsSession {
public:
    TlsSession(Socket& socket, TlsContext::ptr context) noexcept
        : m_socket(socket), m_context(std::move(context)) {}
    TlsSession(const TlsSession&) = delete;
    TlsSession& operator=(const TlsSession&) = delete;
    ~TlsSession();

    TlsContext::ptr context() const;
    void setContext(TlsContext::ptr context);
    void setHostName(std::string name);

    /// Forgets a handshake that failed, except for its error, so that another can be tried.
    void reset();

    bool established() const noexcept { return m_established.load(std::memory_order_acquire); }
    bool handshake(Deadline deadline);

    /// These three need the handshake to be over.
    ssize_t read(std::span<const iovec> buffers, int flags, Timeout timeout);
    ssize_t write(std::span<const iovec> buffers, Timeout timeout);
    bool sendCloseNotify(Timeout timeout);

    /// Sends close_notify before a close, and parks only as `SSLSocket::close` says.
    void takeLeave();

    bool hasBufferedInput() const;
    bool sawCloseNotify() const;

    std::string error() const;
    void setError(std::string error);

    /// What `describe` says of OpenSSL's object, or "" while there is none.
    std::string inspect(std::string (*describe)(const ssl_st*)) const;

private:
    struct Bio;
    enum class Progress : uint8_t { made, needs_input, ended, failed };

    // Under m_lock.
    bool begin();
    bool expectPeer();
    Progress progressOf(int result);
    Progress fail(std::string reason);
    bool hasFailed() const;
    bool holdsInput() const;

    Progress decrypt(char* buffer, size_t size, bool peek, size_t& count);
    bool encrypt(std::string_view plaintext, size_t following, Timeout timeout);
    ssize_t fill(size_t size, Timeout timeout);
    bool flush(Timeout timeout);
    size_t unsent() const;
    void flushAlerts();

    Socket& m_socket;
    std::atomic<bool> m_established{false};
    std::atomic<bool> m_hasRead{false};
    std::atomic<bool> m_lastWriteWasWhole{false};
    Deadline m_ticketsDue = Deadline::Immediate();  // Set before m_established.
    FiberMutex m_shaking;
    FiberMutex m_reading;
    FiberMutex m_writing;

    mutable Spinlock m_lock;  // Guards the members down to m_failed.
    TlsContext::ptr m_context;
    TlsContext::ptr m_contextInUse;  // OpenSSL's callbacks point into it.
    ssl_st* m_ssl = nullptr;
    std::string m_hostName;
    std::string m_error;
    ByteQueue m_incoming;
    ByteQueue m_outgoing;
    size_t m_ticketsOwed = 0;
    bool m_sawCloseNotify = false;
    bool m_failed = false;

    // Guarded by m_writing, or by m_shaking until the handshake is over.
    bool m_sentCloseNotify = false;
    ByteQueue m_sending;
    size_t m_unreported = 0;  // Plaintext that has been encrypted, but not yet reported as sent.
};

}  // namespace sylar::detail
