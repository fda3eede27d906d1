#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct ssl_ctx_st;

namespace sylar {

/// A TLS setting that cannot be used. `what` names the file and the reason.
class TlsError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Files are PEM. `certFile` holds the certificate and then its chain, and also the key if
/// `keyFile` is empty.
struct TlsServerOptions {
    std::string certFile{};
    std::string keyFile{};
    /// If set, clients must show a certificate signed by one of the authorities in this file.
    std::string clientCaFile{};
    /// Admits clients that show no certificate, too. One that is shown must still verify.
    bool clientCertOptional = false;
    /// ALPN protocols, best first. A client that offers only others is refused.
    std::vector<std::string> alpn{};
};

struct TlsClientOptions {
    /// The authorities to trust instead of the system's.
    std::string caFile{};
    /// A certificate to show to servers that ask for one.
    std::string certFile{};
    std::string keyFile{};
    /// ALPN protocols to offer.
    std::vector<std::string> alpn{};
    /// False accepts any server, and so anyone who can intercept the connection.
    bool verifyPeer = true;
};

/// Certificates and settings for one end of any number of TLS 1.2 or 1.3 connections. It never
/// changes, so threads share it freely; to replace a certificate, make a new one.
///
/// Making one reads and checks its files, on the offload pool while the caller parks, and throws
/// `TlsError`. That is also the way to check files without putting them to use.
class TlsContext {
public:
    using ptr = std::shared_ptr<const TlsContext>;

    static ptr Server(const TlsServerOptions& options);
    static ptr Client(const TlsClientOptions& options = {});

    /// The process's one `Client({})`, which trusts the system's authorities.
    static ptr DefaultClient();

    TlsContext(const TlsContext&) = delete;
    TlsContext& operator=(const TlsContext&) = delete;
    ~TlsContext();

    bool isServer() const noexcept { return m_server; }

    /// What a server context was made from. `Server` with these reads the files again.
    const TlsServerOptions& serverOptions() const noexcept { return m_serverOptions; }

    /// The options of `current`, which may be null, with other files. So a new certificate does
    /// not switch off the checking of clients.
    static TlsServerOptions Renewal(const ptr& current, std::string certFile, std::string keyFile);

    /// When our own certificate expires: the end of time if there is none.
    std::chrono::system_clock::time_point expiresAt() const;

    /// OpenSSL's `SSL_CTX`, for settings that the options lack. Change it before its first use.
    ssl_ctx_st* native() const noexcept { return m_native; }

private:
    TlsContext(bool server, const std::vector<std::string>& alpn);

    ssl_ctx_st* m_native = nullptr;
    std::string m_alpn;  // In wire format.
    TlsServerOptions m_serverOptions;
    bool m_server;
};

}  // namespace sylar
