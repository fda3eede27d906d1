#include "sylar/net/tls_session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <mutex>
#include <optional>

#include "sylar/base/errno_guard.h"
#include "sylar/base/parker.h"
#include "sylar/io/iovec_cursor.h"
#include "sylar/net/openssl_errors.h"

namespace sylar::detail {
namespace {

constexpr size_t kTlsRecord = 16 * 1024;
constexpr size_t kTlsRecordOverhead = 128;
constexpr size_t kTlsBatch = 4 * kTlsRecord;  // The plaintext of one system call.
// Only a peer that provokes alerts and reads nothing makes this much pile up.
constexpr size_t kMostOutgoing = 4 * kTlsBatch;
// How long after the handshake a server's session tickets may still come.
constexpr std::chrono::seconds kTicketTime{2};

constexpr size_t CiphertextOf(size_t plaintext) {
    return plaintext + (plaintext / kTlsRecord + 1) * kTlsRecordOverhead;
}

// Holds `mutex`, unless the wait for it failed and set errno.
std::unique_lock<FiberMutex> TakeTurn(FiberMutex& mutex, Timeout timeout) {
    const Result<> locked = mutex.lock(timeout.deadline());
    if (locked) return {mutex, std::adopt_lock};
    errno = ToErrno(locked.error());
    return {};
}

// Walks over the parts of a gathering write, and joins small ones so that they share a record.
class PlaintextCursor {
public:
    explicit PlaintextCursor(std::span<const iovec> parts)
        : m_cursor(parts), m_left(TotalSize(parts)) {}

    size_t left() const { return m_left; }

    void skip(size_t size) {
        while (size > 0 && m_left > 0) size -= take(size).size();
    }

    // A record's worth, or the rest.
    std::string_view next() {
        const size_t size = std::min(m_left, kTlsRecord);
        const std::string_view first = take(size);
        if (first.size() == size) return first;
        m_joined.reserve(size);
        m_joined = first;
        while (m_joined.size() < size) m_joined += take(size - m_joined.size());
        return m_joined;
    }

private:
    std::string_view take(size_t most) {
        const iovec part = m_cursor.next().front();
        const std::string_view piece(static_cast<const char*>(part.iov_base),
                                     std::min(part.iov_len, most));
        m_cursor.advance(piece.size());
        m_left -= piece.size();
        return piece;
    }

    IovecCursor m_cursor;
    size_t m_left;
    std::string m_joined;
};

}  // namespace

// OpenSSL's view of the two queues.
struct TlsSession::Bio {
    static TlsSession& SessionOf(BIO* bio) { return *static_cast<TlsSession*>(BIO_get_data(bio)); }

    static int Read(BIO* bio, char* buffer, size_t size, size_t* count) noexcept {
        BIO_clear_retry_flags(bio);
        *count = SessionOf(bio).m_incoming.take(buffer, size);
        if (*count == 0) BIO_set_retry_read(bio);
        return *count > 0;
    }

    static int Write(BIO* bio, const char* data, size_t size, size_t* count) noexcept {
        BIO_clear_retry_flags(bio);
        ByteQueue& outgoing = SessionOf(bio).m_outgoing;
        if (outgoing.size() > kMostOutgoing) return 0;
        try {
            outgoing.append(std::string_view(data, size));
        } catch (const std::bad_alloc&) {
            return 0;
        }
        *count = size;
        return 1;
    }

    static long Control(BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH; }

    static BIO* Create(TlsSession& session) {
        static const BIO_METHOD* const method = [] {
            BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "sylar");
            if (!made) throw std::bad_alloc();
            BIO_meth_set_read_ex(made, Read);
            BIO_meth_set_write_ex(made, Write);
            BIO_meth_set_ctrl(made, Control);
            return made;
        }();
        BIO* bio = BIO_new(method);
        if (!bio) throw std::bad_alloc();
        BIO_set_data(bio, &session);
        BIO_set_init(bio, 1);
        return bio;
    }
};

TlsSession::~TlsSession() { SSL_free(m_ssl); }

TlsContext::ptr TlsSession::context() const {
    const Spinlock::Lock lock(m_lock);
    return m_context;
}

void TlsSession::setContext(TlsContext::ptr context) {
    const Spinlock::Lock lock(m_lock);
    m_context.swap(context);
}

void TlsSession::setHostName(std::string name) {
    if (name.ends_with('.')) name.pop_back();  // SNI and certificates leave out the root's dot.
    const Spinlock::Lock lock(m_lock);
    m_hostName = std::move(name);
}

void TlsSession::reset() {
    const Spinlock::Lock lock(m_lock);
    SSL_free(std::exchange(m_ssl, nullptr));
    m_incoming = {};
    m_outgoing = {};
    m_sending = {};
    m_failed = false;
}

std::string TlsSession::error() const {
    const Spinlock::Lock lock(m_lock);
    return m_error;
}

void TlsSession::setError(std::string error) {
    const Spinlock::Lock lock(m_lock);
    m_error = std::move(error);
}

std::string TlsSession::inspect(std::string (*describe)(const ssl_st*)) const {
    const Spinlock::Lock lock(m_lock);
    return m_ssl ? describe(m_ssl) : "";
}

bool TlsSession::sawCloseNotify() const {
    const Spinlock::Lock lock(m_lock);
    return m_sawCloseNotify;
}

bool TlsSession::hasBufferedInput() const {
    const Spinlock::Lock lock(m_lock);
    return established() && holdsInput();
}

// OpenSSL reads no further than the record that it is working on.
bool TlsSession::holdsInput() const {
    return !m_incoming.empty() || m_sawCloseNotify || m_failed || SSL_pending(m_ssl) > 0;
}

bool TlsSession::hasFailed() const {
    if (m_failed) errno = EPROTO;
    return m_failed;
}

TlsSession::Progress TlsSession::fail(std::string reason) {
    m_failed = true;
    m_error = std::move(reason);
    errno = EPROTO;
    return Progress::failed;
}

TlsSession::Progress TlsSession::progressOf(int result) {
    if (result == 1) return Progress::made;
    const int cause = SSL_get_error(m_ssl, result);
    if (cause == SSL_ERROR_WANT_READ) return Progress::needs_input;
    if (cause == SSL_ERROR_ZERO_RETURN) {
        m_sawCloseNotify = true;
        return Progress::ended;
    }
    std::string reason = TakeOpenSslError();
    const long verdict = SSL_get_verify_result(m_ssl);
    if (verdict != X509_V_OK && SSL_get_verify_mode(m_ssl) != SSL_VERIFY_NONE) {
        reason = "certificate verify failed: ";
        reason += X509_verify_cert_error_string(verdict);
    }
    return fail(reason.empty() ? "the output cannot be buffered" : reason);
}

// Says which name the server's certificate must have.
bool TlsSession::expectPeer() {
    X509_VERIFY_PARAM* rules = SSL_get0_param(m_ssl);
    const auto literal = m_hostName.empty()
                             ? std::dynamic_pointer_cast<IPAddress>(m_socket.getRemoteAddress())
                             : IPAddress::Create(m_hostName.c_str());
    if (literal) {
        const std::string host = literal->getHost();
        return X509_VERIFY_PARAM_set1_ip_asc(rules, host.substr(0, host.find('%')).c_str()) == 1;
    }
    if (m_hostName.empty()) return SSL_get_verify_mode(m_ssl) == SSL_VERIFY_NONE;
    // To OpenSSL a leading dot means any subdomain, and a NUL ends the name.
    if (m_hostName.starts_with('.') || m_hostName.find('\0') != std::string::npos) return false;
    X509_VERIFY_PARAM_set_hostflags(rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_host(rules, m_hostName.data(), m_hostName.size()) == 1 &&
           SSL_set_tlsext_host_name(m_ssl, m_hostName.c_str()) == 1;
}

bool TlsSession::begin() {
    m_error.clear();
    m_contextInUse = m_context;
    m_ssl = SSL_new(m_context->native());
    if (!m_ssl) throw std::bad_alloc();
    BIO* bio = Bio::Create(*this);
    SSL_set_bio(m_ssl, bio, bio);
    if (m_context->isServer()) {
        SSL_set_accept_state(m_ssl);
        // Tickets wait for our first bytes. A client that only writes would leave them unread, and
        // its close would then reset the connection, with the end of its data.
        m_ticketsOwed = SSL_get_num_tickets(m_ssl);
        SSL_set_num_tickets(m_ssl, 0);
        return true;
    }
    SSL_set_connect_state(m_ssl);
    return expectPeer();
}

ssize_t TlsSession::fill(size_t size, Timeout timeout) {
    Spinlock::Lock lock(m_lock);
    const std::span<char> room = m_incoming.prepare(size);
    lock.unlock();
    const ssize_t count = m_socket.Socket::recv(room.data(), room.size(), 0, timeout);
    lock.lock();
    if (count > 0) m_incoming.commit(count);
    m_incoming.trim();
    return count;
}

bool TlsSession::flush(Timeout timeout) {
    for (;;) {
        if (m_sending.empty()) {
            m_sending = {};
            const Spinlock::Lock lock(m_lock);
            if (m_outgoing.empty()) return true;
            std::swap(m_sending, m_outgoing);
        }
        const std::string_view data = m_sending.view();
        const ssize_t count = m_socket.Socket::send(data.data(), data.size(), 0, timeout);
        if (count < 0) return false;
        m_sending.consume(count);
    }
}

size_t TlsSession::unsent() const {
    const Spinlock::Lock lock(m_lock);
    return m_sending.size() + m_outgoing.size();
}

// What reading has made OpenSSL say. If the writer is busy, it takes that along.
void TlsSession::flushAlerts() {
    const ErrnoGuard keepErrno;
    if (const auto turn = TakeTurn(m_writing, Deadline::Immediate())) flush(Deadline::Immediate());
}

bool TlsSession::handshake(Deadline deadline) {
    const auto turn = TakeTurn(m_shaking, deadline);
    if (!turn) return false;
    while (!established()) {
        Spinlock::Lock lock(m_lock);
        ERR_clear_error();
        if (!m_ssl && !begin()) fail("there is no valid host name to verify");
        Progress progress = hasFailed() ? Progress::failed : progressOf(SSL_do_handshake(m_ssl));
        if (progress == Progress::ended) progress = fail("the peer gave up the handshake");
        if (progress == Progress::made && !SSL_is_server(m_ssl) &&
            SSL_version(m_ssl) >= TLS1_3_VERSION) {
            m_ticketsDue = kTicketTime;
        }
        m_incoming.trim();
        lock.unlock();

        if (progress == Progress::failed) {
            flushAlerts();
            return false;
        }
        if (!flush(deadline)) return false;
        if (progress == Progress::made) {
            m_established.store(true, std::memory_order_release);
        } else if (const ssize_t count = fill(CiphertextOf(kTlsRecord), deadline); count <= 0) {
            if (count == 0) errno = ECONNRESET;
            return false;
        }
    }
    return true;
}

TlsSession::Progress TlsSession::decrypt(char* buffer, size_t size, bool peek, size_t& count) {
    Spinlock::Lock lock(m_lock);
    if (hasFailed()) return Progress::failed;
    if (m_sawCloseNotify) return Progress::ended;
    if (!holdsInput()) return Progress::needs_input;
    if (ERR_peek_error()) ERR_clear_error();
    const bool wasSilent = m_outgoing.empty();
    const Progress progress =
        progressOf((peek ? SSL_peek_ex : SSL_read_ex)(m_ssl, buffer, size, &count));
    m_incoming.trim();
    const bool spoke = wasSilent && !m_outgoing.empty();
    lock.unlock();
    if (spoke) flushAlerts();
    return progress;
}

ssize_t TlsSession::read(std::span<const iovec> buffers, int flags, Timeout timeout) {
    const auto turn = TakeTurn(m_reading, timeout);
    if (!turn) return -1;
    m_hasRead.store(true, std::memory_order_relaxed);
    ssize_t total = 0;
    for (const iovec& buffer : buffers) {
        for (std::span room(static_cast<char*>(buffer.iov_base), buffer.iov_len); !room.empty();) {
            size_t count = 0;
            const Progress progress = decrypt(room.data(), room.size(), flags & MSG_PEEK, count);
            if (progress == Progress::made) {
                total += count;
                room = room.subspan(count);
                if (flags & MSG_PEEK) return total;
                continue;
            }
            if (progress == Progress::ended) return total;
            if (progress == Progress::failed) return total > 0 ? total : -1;
            if (total > 0 && !(flags & MSG_WAITALL)) return total;
            const size_t wanted = std::clamp(room.size(), kTlsRecord, kTlsBatch);
            const ssize_t filled = fill(CiphertextOf(wanted), timeout);
            if (filled <= 0) return total > 0 ? total : filled;
        }
    }
    return total;
}

bool TlsSession::encrypt(std::string_view plaintext, size_t following, Timeout timeout) {
    for (;;) {
        Spinlock::Lock lock(m_lock);
        if (hasFailed()) return false;
        if (m_outgoing.empty()) {
            m_outgoing.prepare(CiphertextOf(std::min(plaintext.size() + following, kTlsBatch)));
        }
        if (ERR_peek_error()) ERR_clear_error();
        for (; m_ticketsOwed > 0; --m_ticketsOwed) SSL_new_session_ticket(m_ssl);
        size_t count = 0;
        const Progress progress =
            progressOf(SSL_write_ex(m_ssl, plaintext.data(), plaintext.size(), &count));
        lock.unlock();
        if (progress == Progress::ended) errno = EPIPE;
        if (progress != Progress::needs_input) return progress == Progress::made;

        // The reader has met half of a handshake message, and OpenSSL wants the rest first.
        if (const auto turn = TakeTurn(m_reading, Deadline::Immediate())) {
            const ssize_t filled = fill(CiphertextOf(kTlsRecord), timeout);
            if (filled == 0) errno = EPIPE;
            if (filled <= 0) return false;
        } else if (timeout.deadline().expired()) {
            errno = ETIMEDOUT;
            return false;
        } else if (const Result<> slept = SleepFor(std::chrono::milliseconds(1)); !slept) {
            errno = ToErrno(slept.error());
            return false;
        }
    }
}

ssize_t TlsSession::write(std::span<const iovec> buffers, Timeout timeout) {
    const auto turn = TakeTurn(m_writing, timeout);
    if (!turn) return -1;
    if (m_sentCloseNotify) {
        errno = EPIPE;
        return -1;
    }
    m_lastWriteWasWhole.store(false, std::memory_order_relaxed);
    PlaintextCursor cursor(buffers);
    const size_t size = cursor.left();
    cursor.skip(m_unreported);
    size_t total = 0;
    while (total < size) {
        while (m_unreported < kTlsBatch && cursor.left() > 0) {
            const std::string_view plaintext = cursor.next();
            if (!encrypt(plaintext, cursor.left(), timeout)) return total > 0 ? total : -1;
            m_unreported += plaintext.size();
        }
        const bool flushed = flush(timeout);
        // Ciphertext is longer than its plaintext, and of no use to the peer without the end of its
        // record. So this much plaintext will certainly be read.
        const size_t gone =
            flushed ? m_unreported : m_unreported - std::min(m_unreported, unsent() + kTlsRecord);
        const size_t count = std::min(gone, size - total);
        m_unreported -= count;
        total += count;
        if (!flushed) return total > 0 ? total : -1;
    }
    m_lastWriteWasWhole.store(true, std::memory_order_relaxed);
    return static_cast<ssize_t>(total);
}

// A session ticket that is unread at the close, or comes after it, resets the connection, and the
// kernel drops what it has yet to deliver. A client that reads, or whose write has failed, has a
// time limit of its own, which the close must not stretch.
void TlsSession::takeLeave() {
    const bool waits =
        m_lastWriteWasWhole && !m_hasRead && sylar::Parker::OfTask().checkInterrupted(m_ticketsDue);
    const Deadline deadline = waits ? m_ticketsDue : Deadline::Immediate();
    std::optional<ThreadBlockingScope> noSwitch;
    if (!waits) noSwitch.emplace();
    sendCloseNotify(deadline);
    char byte = 0;
    const iovec part{&byte, 1};
    if (!m_contextInUse->isServer()) read({&part, 1}, MSG_PEEK, deadline);
}

bool TlsSession::sendCloseNotify(Timeout timeout) {
    const auto turn = TakeTurn(m_writing, timeout);
    if (!turn) return false;
    if (!m_sentCloseNotify) {
        // After a send that was cut off, the stream must not look complete.
        if (m_unreported > 0) return true;
        const Spinlock::Lock lock(m_lock);
        if (hasFailed()) return false;
        SSL_shutdown(m_ssl);
        ERR_clear_error();
        m_sentCloseNotify = true;
    }
    return flush(timeout);
}

}  // namespace sylar::detail
