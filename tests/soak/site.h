// The servers of the soak: an echo server and a web server, each with and without TLS.
#pragma once

#include "sylar/http/http_server.h"
#include "sylar/iomanager.h"
#include "tests/support/certificates.h"

namespace soak {

class Site {
public:
    enum class Temper {
        /// No timeout and no limit, so that a lost wake-up is a hang and any failure a fault.
        steady,
        /// Short timeouts, a low connection limit, and handlers that throw.
        rough,
    };
    enum Service { echo, web };

    /// `files` is a directory whose file "block" holds kBlock.
    Site(sylar::IOManager& workers, Temper temper, const sylar::test::Certificate& certificate,
         std::string files);
    Site(const Site&) = delete;
    Site& operator=(const Site&) = delete;
    ~Site();

    bool isSteady() const { return m_temper == Temper::steady; }

    /// Any thread may call this. The other calls are for the one that made the site.
    const sylar::Address::ptr& address(Service service, bool tls) const {
        return m_addresses[service][tls];
    }

    /// Replaces the certificate and the routes. False if the certificate could not be read.
    bool reload(const sylar::test::Certificate& certificate);

    /// Hands the listeners to new servers, and cancels what the old ones still do at `deadline`.
    void replaceServers(sylar::Deadline deadline);

    /// One counter, over the present servers and all before them.
    uint64_t total(uint64_t sylar::TcpServerStats::*counter) const;

private:
    sylar::TcpServer::ptr makeServer(Service service, sylar::TlsContext::ptr tls) const;
    void addRoutes(sylar::TcpServer& server) const;

    sylar::IOManager& m_workers;
    const Temper m_temper;
    const std::string m_files;
    sylar::TcpServer::ptr m_servers[2];
    sylar::Address::ptr m_addresses[2][2];
    sylar::TcpServerStats m_retired;
};

}  // namespace soak
