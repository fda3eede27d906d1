// Certificates that are made when a test runs, so that the repository holds no key.
//
//     test::Authority authority;
//     const test::Certificate leaf = authority.issue();
//     auto server = TlsContext::Server({.certFile = leaf.certFile, .keyFile = leaf.keyFile});
//     auto client = TlsContext::Client({.caFile = authority.certFile()});
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/temp_dir.h"

namespace sylar::test {

/// Paths of PEM files, which last as long as the Authority that made them.
struct Certificate {
    std::string certFile;
    std::string keyFile;
};

struct CertificateRequest {
    /// Host names and IP addresses. The first is also the subject's common name.
    std::vector<std::string> names = {"localhost", "127.0.0.1", "::1"};
    bool expired = false;
    bool selfSigned = false;
    /// Signs it with an intermediate authority, whose certificate follows it in the file.
    bool viaIntermediate = false;
};

/// A new root authority with a P-256 key. Failures throw.
class Authority {
public:
    Authority();
    ~Authority();

    std::string certFile() const { return m_directory.path("authority.pem"); }

    /// A certificate that serves for a server or a client.
    Certificate issue(const CertificateRequest& request = {});

private:
    struct Identity;

    TempDir m_directory;
    std::unique_ptr<Identity> m_root;
    int m_issued = 0;
};

}  // namespace sylar::test
