#include "tests/soak/site.h"

#include <fcntl.h>

#include "sylar/http/file_servlet.h"
#include "sylar/http/ws_servlet.h"
#include "sylar/send_queue.h"
#include "sylar/socket.h"
#include "tests/soak/payload.h"
#include "tests/soak/verdict.h"

namespace soak {
namespace {

using namespace sylar;
using namespace sylar::http;

constexpr auto kNoLimit = 24h;
constexpr auto kRoughTimeout = 150ms;
constexpr uint64_t TcpServerStats::*kSiteCounters[] = {
    &TcpServerStats::connections, &TcpServerStats::idleConnections,
    &TcpServerStats::sendBacklog, &TcpServerStats::acceptPauses,
    &TcpServerStats::timeouts,    &TcpServerStats::handlerErrors};

// The data is random, so its first byte is a fair choice among the ways to answer.
class EchoServer : public TcpServer {
public:
    EchoServer(IOManager* workers, bool throws) : TcpServer(workers), m_throws(throws) {}

private:
    void handleClient(Socket::ptr client) override {
        std::string buffer(20000, '\0');
        for (;;) {
            const ssize_t size = receive(client, buffer);
            if (size <= 0) return;
            const uint8_t choice = buffer[0];
            if (m_throws && choice == 0) throw std::runtime_error("a handler gave up");
            if (!reply(client, std::string_view(buffer).substr(0, size), choice % 4)) return;
            if (choice >= 160) return resumeWhenReadable(client);
        }
    }

    static ssize_t receive(const Socket::ptr& client, std::string& buffer) {
        const IdleScope idle(client);
        return client->recv(buffer.data(), buffer.size());
    }

    static bool reply(const Socket::ptr& client, std::string_view data, int way) {
        if (way != 0) return client->sendAll(data);
        SendQueue queue(client, {.highWaterMark = 8192});
        for (Dice dice(data.size()); !data.empty();) {
            if (!queue.push(std::string(TakePiece(data, dice)))) return false;
        }
        return bool(queue.close());
    }

    const bool m_throws;
};

int32_t EchoBody(HttpRequest::ptr request, HttpResponse::ptr response, HttpSession::ptr) {
    response->setBody(std::move(request->getBody()));
    return 0;
}

int32_t StreamSlice(HttpRequest::ptr request, HttpResponse::ptr, HttpSession::ptr session) {
    std::string_view rest = std::string_view(kBlock).substr(request->getParamAs<size_t>("offset"),
                                                            request->getParamAs<size_t>("size"));
    Dice dice(rest.size());
    while (!rest.empty() && session->write(TakePiece(rest, dice))) {
    }
    return 0;
}

int32_t EchoMessage(HttpRequest::ptr, WSFrameMessage::ptr message, WSSession::ptr session) {
    return session->sendMessage(message) > 0 ? 0 : 1;
}

}  // namespace

Site::Site(IOManager& workers, Temper temper, const test::Certificate& certificate,
           std::string files)
    : m_workers(workers), m_temper(temper), m_files(std::move(files)) {
    const auto context =
        TlsContext::Server({.certFile = certificate.certFile, .keyFile = certificate.keyFile});
    for (const Service service : {echo, web}) {
        const TcpServer::ptr server = m_servers[service] = makeServer(service, context);
        for (const bool tls : {false, true}) {
            Require(server->bind(IPAddress::Create("127.0.0.1"), tls), "cannot listen");
            const Socket::ptr listener = server->getSocks().back();
            listener->setOption(SOL_SOCKET, SO_SNDBUF, 16 * 1024);  // So that writers have to wait.
            m_addresses[service][tls] = listener->getLocalAddress();
        }
        Require(server->start(), "cannot start a server");
    }
}

Site::~Site() {
    for (const TcpServer::ptr& server : m_servers) server->stop(Deadline::Immediate());
}

TcpServer::ptr Site::makeServer(Service service, TlsContext::ptr tls) const {
    TcpServer::ptr server;
    if (service == echo) {
        server = std::make_shared<EchoServer>(&m_workers, !isSteady());
    } else {
        const auto http = std::make_shared<HttpServer>(true, &m_workers);
        // The rough site's limits come from the configuration, as that is reloaded.
        if (isSteady()) http->setLimits({.headerTimeout = kNoLimit, .pace = {kNoLimit}});
        addRoutes(*http);
        server = http;
    }
    const Clock::duration timeout = isSteady() ? Clock::duration(kNoLimit) : kRoughTimeout;
    const bool kernelPlaces = isSteady() && service == web;
    server->setOptions({.placement = kernelPlaces ? TcpServerOptions::Placement::reuse_port
                                                  : TcpServerOptions::Placement::by_load,
                        .maxConnections = isSteady() ? 0U : 4U,
                        .idleTimeout = timeout,
                        .writeTimeout = timeout,
                        .handshakeTimeout = timeout,
                        .idleGrace = 5ms});
    server->setTlsContext(std::move(tls));
    return server;
}

void Site::addRoutes(TcpServer& server) const {
    ServletDispatch& routes = *dynamic_cast<HttpServer&>(server).getServletDispatch();
    WSOptions options;
    if (isSteady()) options.limits = WSLimits{.pace = {kNoLimit}};
    routes.addServlet("/echo", EchoBody);
    routes.addServlet("/slice/{offset}/{size}", StreamSlice);
    routes.addServlet("/ws",
                      std::make_shared<FunctionWSServlet>(EchoMessage, nullptr, nullptr, options));
    FileServlet::Mount(routes, "/files", m_files);
}

bool Site::reload(const test::Certificate& certificate) {
    for (const TcpServer::ptr& server : m_servers) {
        if (!server->loadCertificates(certificate.certFile, certificate.keyFile)) return false;
    }
    addRoutes(*m_servers[web]);
    return true;
}

void Site::replaceServers(Deadline deadline) {
    std::vector<TcpServer::ptr> old;
    for (const Service service : {echo, web}) {
        TcpServer& server = *old.emplace_back(m_servers[service]);
        m_servers[service] = makeServer(service, server.getTlsContext());
        for (const bool tls : {false, true}) {
            const int copy = fcntl(server.getSocks()[tls]->getSocket(), F_DUPFD_CLOEXEC, 0);
            Require(m_servers[service]->adopt(copy, tls), "cannot adopt a listener");
        }
        Require(m_servers[service]->start(), "cannot start a server");
        server.shareListeners();
        server.stop(deadline);
    }
    for (const TcpServer::ptr& server : old) {
        if (!server->join(kHangLimit)) Hang("a server did not stop");
        const TcpServerStats stats = server->getStats();
        for (const auto counter : kSiteCounters) m_retired.*counter += stats.*counter;
    }
}

uint64_t Site::total(uint64_t TcpServerStats::*counter) const {
    uint64_t sum = m_retired.*counter;
    for (const TcpServer::ptr& server : m_servers) sum += server->getStats().*counter;
    return sum;
}

}  // namespace soak
