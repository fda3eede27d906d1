#include "sylar/net/ssl_socket.h"

#include <openssl/ssl.h>
#include <unistd.h>

#include "sylar/base/errno_guard.h"
#include "sylar/net/tls_session.h"

namespace sylar {
namespace {

constexpr size_t kTlsFileChunk = 64 * 1024;

// Runs `transfer` with the limit that the flags ask for. MSG_DONTWAIT fails with EAGAIN.
template <class Transfer>
ssize_t HonouringDontWait(int flags, Timeout timeout, Transfer transfer) {
    if (!(flags & MSG_DONTWAIT)) return transfer(timeout);
    const ssize_t result = transfer(Deadline::Immediate());
    if (result < 0 && errno == ETIMEDOUT) errno = EAGAIN;
    return result;
}

}  // namespace

SSLSocket::ptr SSLSocket::CreateTCP(const Address::ptr& address, TlsContext::ptr context) {
    return std::make_shared<SSLSocket>(address ? address->getFamily() : AF_UNSPEC,
                                       std::move(context));
}

SSLSocket::SSLSocket(int family, TlsContext::ptr context)
    : Socket(family, TCP),
      m_session(std::make_unique<detail::TlsSession>(*this, std::move(context))) {}

SSLSocket::SSLSocket(const Socket& listener, Accepted accepted, TlsContext::ptr context)
    : Socket(listener, std::move(accepted)),
      m_session(std::make_unique<detail::TlsSession>(*this, std::move(context))) {}

SSLSocket::~SSLSocket() { SSLSocket::close(); }

void SSLSocket::setContext(TlsContext::ptr context) { m_session->setContext(std::move(context)); }

bool SSLSocket::loadCertificates(const std::string& certFile, const std::string& keyFile) {
    try {
        setContext(
            TlsContext::Server(TlsContext::Renewal(m_session->context(), certFile, keyFile)));
        return true;
    } catch (const TlsError& error) {
        m_session->setError(error.what());
        errno = EINVAL;
        return false;
    }
}

void SSLSocket::setHostName(std::string name) { m_session->setHostName(std::move(name)); }

Socket::ptr SSLSocket::accept(Timeout timeout) {
    if (const TlsContext::ptr context = m_session->context(); !context || !context->isServer()) {
        m_session->setError("the listener has no certificate");
        errno = EINVAL;
        return nullptr;
    }
    Accepted accepted = acceptDescriptor(timeout);
    if (!accepted.fd) return nullptr;
    return std::make_shared<SSLSocket>(*this, std::move(accepted), m_session->context());
}

bool SSLSocket::connect(const Address::ptr& address, Timeout timeout) {
    const Deadline deadline = connectDeadline(timeout);
    if (!Socket::connect(address, deadline)) return false;
    if (handshake(deadline)) return true;
    reopen();
    m_session->reset();
    return false;
}

bool SSLSocket::handshake(Timeout timeout) {
    if (m_session->established()) return true;
    if (!isConnected()) {
        errno = isValid() ? ENOTCONN : EBADF;
        return false;
    }
    if (!m_session->context()) setContext(TlsContext::DefaultClient());
    return m_session->handshake(recvDeadline(timeout));
}

// Input that has been decrypted already must not outlive a close.
bool SSLSocket::prepareTransfer(Timeout timeout) {
    if (isValid()) return m_session->established() || handshake(timeout);
    errno = EBADF;
    return false;
}

ssize_t SSLSocket::recv(iovec* buffers, size_t count, int flags, Timeout timeout) {
    return HonouringDontWait(flags, timeout, [&](Timeout limit) {
        return prepareTransfer(limit) ? m_session->read({buffers, count}, flags, limit) : -1;
    });
}

ssize_t SSLSocket::send(const iovec* buffers, size_t count, int flags, Timeout timeout) {
    return HonouringDontWait(flags, timeout, [&](Timeout limit) {
        return prepareTransfer(limit) ? m_session->write({buffers, count}, limit) : -1;
    });
}

ssize_t SSLSocket::recv(void* buffer, size_t size, int flags, Timeout timeout) {
    iovec part{buffer, size};
    return recv(&part, 1, flags, timeout);
}

ssize_t SSLSocket::send(const void* data, size_t size, int flags, Timeout timeout) {
    const iovec part{const_cast<void*>(data), size};
    return send(&part, 1, flags, timeout);
}

ssize_t SSLSocket::sendFile(int file, off_t offset, size_t size, Timeout timeout) {
    const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(size, kTlsFileChunk));
    size_t total = 0;
    while (total < size) {
        const ssize_t loaded =
            pread(file, buffer.get(), std::min(size - total, kTlsFileChunk), offset + total);
        const ssize_t count = loaded > 0 ? send(buffer.get(), loaded, 0, timeout) : loaded;
        if (count < 0 && total == 0) return -1;
        if (count <= 0) break;
        total += count;
    }
    return static_cast<ssize_t>(total);
}

bool SSLSocket::shutdownWrite(Timeout timeout) {
    return prepareTransfer(timeout) && m_session->sendCloseNotify(timeout) && shutdown(SHUT_WR);
}

bool SSLSocket::close() {
    if (isValid() && m_session->established()) {
        const ErrnoGuard keepErrno;
        m_session->takeLeave();
    }
    return Socket::close();
}

bool SSLSocket::hasBufferedInput() const { return m_session->hasBufferedInput(); }
bool SSLSocket::endedCleanly() const { return m_session->sawCloseNotify(); }
std::string SSLSocket::getTlsError() const { return m_session->error(); }

std::string SSLSocket::getAlpn() const {
    return m_session->inspect([](const SSL* ssl) {
        const unsigned char* name = nullptr;
        unsigned size = 0;
        SSL_get0_alpn_selected(ssl, &name, &size);
        return std::string(name, name + size);
    });
}

std::string SSLSocket::getTlsVersion() const {
    if (!m_session->established()) return "";
    return m_session->inspect([](const SSL* ssl) { return std::string(SSL_get_version(ssl)); });
}

std::string SSLSocket::getServerName() const {
    return m_session->inspect([](const SSL* ssl) {
        const char* name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
        return std::string(name ? name : "");
    });
}

std::string SSLSocket::getPeerSubject() const {
    if (!m_session->established()) return "";
    return m_session->inspect([](const SSL* ssl) {
        const X509* certificate = SSL_get0_peer_certificate(ssl);
        const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new(BIO_s_mem()), BIO_free);
        if (!certificate || !text) return std::string();
        X509_NAME_print_ex(text.get(), X509_get_subject_name(certificate), 0, XN_FLAG_RFC2253);
        char* data = nullptr;
        const long size = BIO_get_mem_data(text.get(), &data);
        return std::string(data, data + size);
    });
}

}  // namespace sylar
