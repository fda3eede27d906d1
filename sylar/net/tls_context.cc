#include "sylar/net/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <ctime>

#include "sylar/net/openssl_errors.h"
#include "sylar/scheduler/offload.h"
#include "sylar/sync/fiber_mutex.h"

namespace sylar {
namespace {

void RequireTls(bool succeeded, const std::string& action) {
    if (!succeeded) throw TlsError("cannot " + action + ": " + detail::TakeOpenSslError());
}

// Keeps OpenSSL from asking on the terminal, and notes that it wanted to.
int RefusePassphrase(char*, int, int, void* asked) {
    if (asked) *static_cast<bool*>(asked) = true;
    return -1;
}

void LoadIdentity(SSL_CTX* context, const std::string& certFile, const std::string& givenKeyFile) {
    if (certFile.empty()) throw TlsError("no certificate file is given");
    RequireTls(SSL_CTX_use_certificate_chain_file(context, certFile.c_str()) == 1,
               "load the PEM certificate in " + certFile);

    const std::string& keyFile = givenKeyFile.empty() ? certFile : givenKeyFile;
    const std::unique_ptr<BIO, int (*)(BIO*)> file(BIO_new_file(keyFile.c_str(), "r"), BIO_free);
    RequireTls(file != nullptr, "open the key file " + keyFile);
    bool encrypted = false;
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
        PEM_read_bio_PrivateKey(file.get(), nullptr, RefusePassphrase, &encrypted), EVP_PKEY_free);
    if (encrypted) throw TlsError("the key in " + keyFile + " is protected by a passphrase");
    if (!key) throw TlsError("there is no PEM private key in " + keyFile);
    if (X509_check_private_key(SSL_CTX_get0_certificate(context), key.get()) != 1) {
        throw TlsError("the key in " + keyFile + " does not match the certificate in " + certFile);
    }
    RequireTls(SSL_CTX_use_PrivateKey(context, key.get()) == 1, "use the key in " + keyFile);
}

void LoadAuthorities(SSL_CTX* context, const std::string& file) {
    RequireTls(SSL_CTX_load_verify_file(context, file.c_str()) == 1,
               "load the authorities in " + file);
}

int ChooseAlpn(SSL*, const unsigned char** chosen, unsigned char* chosenSize,
               const unsigned char* offered, unsigned offeredSize, void* wireFormat) {
    const auto& ours = *static_cast<const std::string*>(wireFormat);
    const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosenSize,
                                              reinterpret_cast<const unsigned char*>(ours.data()),
                                              ours.size(), offered, offeredSize);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

// OpenSSL does not look again at the certificate in a ticket, and each use brings a fresh ticket.
SSL_TICKET_RETURN JudgeTicket(SSL*, SSL_SESSION* session, const unsigned char*, size_t,
                              SSL_TICKET_STATUS status, void*) {
    if (status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW) {
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    }
    const X509* client = SSL_SESSION_get0_peer(session);
    if (client && X509_cmp_current_time(X509_get0_notAfter(client)) <= 0) {
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    }
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

}  // namespace

TlsContext::TlsContext(bool server, const std::vector<std::string>& alpn) : m_server(server) {
    for (const std::string& protocol : alpn) {
        if (protocol.empty() || protocol.size() > 255) {
            throw TlsError("the ALPN protocol \"" + protocol + "\" is not 1 to 255 bytes long");
        }
        m_alpn += static_cast<char>(protocol.size());
        m_alpn += protocol;
    }
    ERR_clear_error();
    m_native = SSL_CTX_new(server ? TLS_server_method() : TLS_client_method());
    RequireTls(m_native != nullptr, "create a TLS context");
    if (SSL_CTX_get_min_proto_version(m_native) < TLS1_2_VERSION) {
        SSL_CTX_set_min_proto_version(m_native, TLS1_2_VERSION);
    }
    // Without renegotiation a write never has to read, so reader and writer stay independent.
    SSL_CTX_set_options(m_native, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_mode(m_native, SSL_MODE_RELEASE_BUFFERS);
    // Clients resume with tickets, which cost the server no memory.
    SSL_CTX_set_session_cache_mode(m_native, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_default_passwd_cb(m_native, RefusePassphrase);
}

TlsContext::~TlsContext() { SSL_CTX_free(m_native); }

TlsContext::ptr TlsContext::Server(const TlsServerOptions& options) {
    return OffloadBorrowing([&] {
        const std::shared_ptr<TlsContext> context(new TlsContext(true, options.alpn));
        context->m_serverOptions = options;
        SSL_CTX* native = context->m_native;
        LoadIdentity(native, options.certFile, options.keyFile);
        if (!options.alpn.empty()) SSL_CTX_set_alpn_select_cb(native, ChooseAlpn, &context->m_alpn);
        if (!options.clientCaFile.empty()) {
            LoadAuthorities(native, options.clientCaFile);
            SSL_CTX_set_client_CA_list(native,
                                       SSL_load_client_CA_file(options.clientCaFile.c_str()));
            const int required = options.clientCertOptional ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
            SSL_CTX_set_verify(native, SSL_VERIFY_PEER | required, nullptr);
            // OpenSSL fails a client that tries to resume, unless the sessions have a name.
            const unsigned char name[] = "sylar";
            SSL_CTX_set_session_id_context(native, name, sizeof name);
            SSL_CTX_set_session_ticket_cb(native, nullptr, JudgeTicket, nullptr);
        }
        return ptr(context);
    });
}

TlsServerOptions TlsContext::Renewal(const ptr& current, std::string certFile,
                                     std::string keyFile) {
    TlsServerOptions options = current ? current->serverOptions() : TlsServerOptions{};
    options.certFile = std::move(certFile);
    options.keyFile = std::move(keyFile);
    return options;
}

TlsContext::ptr TlsContext::Client(const TlsClientOptions& options) {
    return OffloadBorrowing([&] {
        ptr context(new TlsContext(false, options.alpn));
        SSL_CTX* native = context->m_native;
        if (!options.certFile.empty() || !options.keyFile.empty()) {
            LoadIdentity(native, options.certFile, options.keyFile);
        }
        const auto* alpn = reinterpret_cast<const unsigned char*>(context->m_alpn.data());
        RequireTls(SSL_CTX_set_alpn_protos(native, alpn, context->m_alpn.size()) == 0, "set ALPN");
        if (!options.verifyPeer) return context;
        SSL_CTX_set_verify(native, SSL_VERIFY_PEER, nullptr);
        if (options.caFile.empty()) {
            RequireTls(SSL_CTX_set_default_verify_paths(native) == 1,
                       "load the system's authorities");
        } else {
            LoadAuthorities(native, options.caFile);
        }
        return context;
    });
}

TlsContext::ptr TlsContext::DefaultClient() {
    // Loading parks, so it cannot be a static's initialiser. Never destroyed: threads may outlive
    // main.
    struct Shared {
        FiberMutex mutex;
        ptr context;
    };
    static auto* const shared = new Shared;
    const FiberMutex::Lock lock(shared->mutex);
    if (!shared->context) shared->context = Client();
    return shared->context;
}

std::chrono::system_clock::time_point TlsContext::expiresAt() const {
    using WallClock = std::chrono::system_clock;
    const X509* certificate = SSL_CTX_get0_certificate(m_native);
    tm end{};
    if (!certificate || ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) != 1) {
        return WallClock::time_point::max();
    }
    // The year 9999 is the usual way to say "never", and is beyond the clock.
    const time_t last = WallClock::to_time_t(WallClock::time_point::max());
    return WallClock::from_time_t(std::min(timegm(&end), last));
}

}  // namespace sylar
