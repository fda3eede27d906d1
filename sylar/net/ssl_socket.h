#pragma once

#include <memory>
#include <string>

#include "sylar/net/socket.h"
#include "sylar/net/tls_context.h"

namespace sylar {

namespace detail {
class TlsSession;
}

/// A stream socket that speaks TLS. Everything said of `Socket` holds, and one fiber may read
/// while another writes.
///
/// A failure of TLS itself sets errno to EPROTO, ends the connection, and leaves its reason in
/// `getTlsError`. Of the flags, MSG_DONTWAIT, MSG_PEEK and MSG_WAITALL have their meaning and
/// the others are ignored. A send that was cut off has encrypted more than it reports, so the
/// next one must go on with the same data, from the count that was returned.
class SSLSocket final : public Socket {
public:
    using ptr = std::shared_ptr<SSLSocket>;

    static ptr CreateTCP(const Address::ptr& address, TlsContext::ptr context = nullptr);
    static ptr CreateTCPSocket() { return std::make_shared<SSLSocket>(IPv4); }
    static ptr CreateTCPSocket6() { return std::make_shared<SSLSocket>(IPv6); }

    /// The context decides which end this is. Without one it is `TlsContext::DefaultClient`.
    explicit SSLSocket(int family, TlsContext::ptr context = nullptr);
    /// For `accept`, which alone can name the second argument.
    SSLSocket(const Socket& listener, Accepted accepted, TlsContext::ptr context);
    ~SSLSocket() override;

    /// Sets the context of later handshakes. Any thread may do so while a listener accepts.
    void setContext(TlsContext::ptr context);
    /// Sets a server context made from these files. False, with `getTlsError`, changes nothing.
    bool loadCertificates(const std::string& certFile, const std::string& keyFile);

    /// The name that `connect` sends as SNI and requires of the server's certificate. Without
    /// one, the certificate must name the IP address.
    void setHostName(std::string name);

    /// The next connection, as an SSLSocket that has not shaken hands yet: a slow client must not
    /// hold up the listener. Fails with EINVAL unless there is a server context.
    Socket::ptr accept(Timeout timeout = {}) override;

    /// Connects and shakes hands, all within `timeout`.
    bool connect(const Address::ptr& address, Timeout timeout = {}) override;
    using Socket::connect;

    /// Shakes hands unless that has been done; the first read or write does so by itself. The
    /// receive timeout applies to the whole of it unless `timeout` is given.
    bool handshake(Timeout timeout = {});

    ssize_t recv(void* buffer, size_t size, int flags = 0, Timeout timeout = {}) override;
    ssize_t recv(iovec* buffers, size_t count, int flags = 0, Timeout timeout = {}) override;
    ssize_t send(const void* data, size_t size, int flags = 0, Timeout timeout = {}) override;
    ssize_t send(const iovec* buffers, size_t count, int flags = 0, Timeout timeout = {}) override;
    ssize_t sendFile(int file, off_t offset, size_t size, Timeout timeout = {}) override;
    using Socket::recv;
    using Socket::send;

    /// Sends close_notify, then ends the stream beneath.
    bool shutdownWrite(Timeout timeout = {}) override;
    /// Sends close_notify if that needs no waiting, then closes; so does the destructor. Only a
    /// client that has written and never read may park: until the server answers or closes, and at
    /// most until two seconds after the handshake. A late session ticket would cost it its data.
    bool close() override;
    bool hasBufferedInput() const override;

    /// After `recv` has returned 0: whether the peer sent close_notify. If not, a third party may
    /// have cut the stream short, which matters where the protocol does not mark its own end.
    bool endedCleanly() const;

    /// Why TLS failed, such as "certificate verify failed: certificate has expired", or "".
    std::string getTlsError() const;

    /// What the handshake agreed on. Each is empty if there is nothing to report.
    std::string getAlpn() const;
    std::string getTlsVersion() const;
    /// The name that the client sent as SNI.
    std::string getServerName() const;
    /// The subject of the peer's certificate, by RFC 2253: "CN=alice,O=Example".
    std::string getPeerSubject() const;

private:
    bool prepareTransfer(Timeout timeout);

    std::unique_ptr<detail::TlsSession> m_session;
};

}  // namespace sylar
