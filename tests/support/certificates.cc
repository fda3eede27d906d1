#include "tests/support/certificates.h"

#include <arpa/inet.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <atomic>
#include <stdexcept>

namespace sylar::test {
namespace {

constexpr long kDay = 24 * 60 * 60;

void Require(bool succeeded) {
    if (!succeeded) throw std::runtime_error("OpenSSL could not make a test certificate");
}

template <class Write>
std::string PemOf(Write write) {
    const std::unique_ptr<BIO, int (*)(BIO*)> memory(BIO_new(BIO_s_mem()), BIO_free);
    Require(write(memory.get()) == 1);
    char* data = nullptr;
    const long size = BIO_get_mem_data(memory.get(), &data);
    return {data, static_cast<size_t>(size)};
}

std::string AlternativeNames(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) {
        in_addr ignored;
        const bool numeric =
            name.find(':') != name.npos || inet_pton(AF_INET, name.c_str(), &ignored) == 1;
        list += (list.empty() ? "" : ",") + std::string(numeric ? "IP:" : "DNS:") + name;
    }
    return list;
}

}  // namespace

struct Authority::Identity {
    // Without names it is an authority, and without an issuer it signs itself.
    Identity(const std::vector<std::string>& names, const Identity* issuer, bool expired = false) {
        static std::atomic<long> serials{0};
        const long serial = ++serials;
        if (!issuer) issuer = this;
        X509* made = certificate.get();
        Require(made && key);
        X509_set_version(made, X509_VERSION_3);
        ASN1_INTEGER_set(X509_get_serialNumber(made), serial);
        X509_gmtime_adj(X509_getm_notBefore(made), -2 * kDay);
        X509_gmtime_adj(X509_getm_notAfter(made), expired ? -kDay : kDay);
        X509_set_pubkey(made, key.get());
        const std::string name = names.empty() ? "authority " + std::to_string(serial) : names[0];
        X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
        X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate.get()));

        extend(*issuer, NID_subject_key_identifier, "hash");
        if (issuer != this) extend(*issuer, NID_authority_key_identifier, "keyid");
        if (names.empty()) {
            extend(*issuer, NID_basic_constraints, "critical,CA:TRUE");
            extend(*issuer, NID_key_usage, "critical,keyCertSign");
        } else {
            extend(*issuer, NID_subject_alt_name, AlternativeNames(names));
        }
        Require(X509_sign(made, issuer->key.get(), EVP_sha256()) > 0);
    }

    void extend(const Identity& issuer, int kind, const std::string& value) const {
        X509V3_CTX context{};
        X509V3_set_ctx(&context, issuer.certificate.get(), certificate.get(), nullptr, nullptr, 0);
        const std::unique_ptr<X509_EXTENSION, void (*)(X509_EXTENSION*)> extension(
            X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
        Require(extension && X509_add_ext(certificate.get(), extension.get(), -1) == 1);
    }

    std::string certificatePem() const {
        return PemOf([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
    }

    std::string keyPem() const {
        return PemOf([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
        });
    }

    std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
    std::unique_ptr<X509, void (*)(X509*)> certificate{X509_new(), X509_free};
};

Authority::Authority() : m_root(new Identity({}, nullptr)) {
    m_directory.write("authority.pem", m_root->certificatePem());
}

Authority::~Authority() = default;

Certificate Authority::issue(const CertificateRequest& request) {
    std::unique_ptr<Identity> intermediate;
    if (request.viaIntermediate) intermediate.reset(new Identity({}, m_root.get()));
    const Identity* issuer = intermediate ? intermediate.get() : m_root.get();
    const Identity leaf(request.names, request.selfSigned ? nullptr : issuer, request.expired);
    const std::string name = std::to_string(++m_issued);
    const std::string chain = intermediate ? intermediate->certificatePem() : "";
    return {m_directory.write(name + ".pem", leaf.certificatePem() + chain),
            m_directory.write(name + ".key", leaf.keyPem())};
}

}  // namespace sylar::test
