#include "sylar/app/hosted_server.h"

#include <fmt/format.h>

#include "sylar/app/env.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/server_types.h"
#include "sylar/http/access_log.h"
#include "sylar/http/file_servlet.h"
#include "sylar/http/http_server.h"
#include "sylar/io/worker_manager.h"

namespace sylar::detail {
namespace {

// Keys that name the same pool get the same copy of it, so that no request changes threads in vain.
ServerWorkers ChooseWorkers(const ServerConfig& config) {
    std::map<std::string, IOManager*> chosen;
    const auto pool = [&](const std::string& name) {
        IOManager*& workers = chosen[name];
        if (!workers) workers = WorkerMgr::GetInstance()->getAsIOManager(name).get();
        if (!workers) throw std::runtime_error(fmt::format("there is no pool \"{}\"", name));
        return workers;
    };
    const auto either = [](const std::string& name, const std::string& otherwise) {
        return name.empty() ? otherwise : name;
    };
    const std::string io = either(config.ioWorker, either(config.processWorker, kMainPool));
    return {pool(either(config.processWorker, io)), pool(io),
            pool(either(config.acceptWorker, io))};
}

void ApplyCommonKeys(const ServerConfig& config, TcpServer& server) {
    TcpServerOptions options = server.getOptions();
    if (config.timeout) options.idleTimeout = SaturatingDuration(*config.timeout);
    if (config.maxConnections > 0) options.maxConnections = config.maxConnections;
    if (config.proxyProtocol) options.proxyProtocol = true;
    server.setOptions(options);
    if (!config.name.empty()) server.setName(config.name);
    if (config.ssl) server.setTlsContext(config.loadTls(server.getTlsContext()));
}

}  // namespace

HostedServer HostedServer::Make(const ServerConfig& config, bool countRequests) {
    HostedServer hosted{config, FindServerType(config.type)(config, ChooseWorkers(config))};
    if (!hosted.server) throw std::runtime_error("its factory returned null");
    ApplyCommonKeys(config, *hosted.server);

    auto* web = dynamic_cast<http::HttpServer*>(hosted.server.get());
    if (!web) {
        if (!config.staticRoots.empty()) throw std::runtime_error("static needs an HTTP server");
        return hosted;
    }
    for (const auto& [prefix, root] : config.staticRoots) {
        http::FileServlet::Mount(*web->getServletDispatch(), prefix,
                                 EnvMgr::GetInstance()->findFile(root));
    }
    if (config.accessLog) web->addObserver(http::AccessLog());
    if (countRequests) web->addObserver(hosted.requests.emplace());
    return hosted;
}

std::vector<std::string> HostedServer::listUrls() const {
    const bool web = dynamic_cast<const http::HttpServer*>(server.get()) != nullptr;
    std::string scheme = config.ssl ? "tls" : "tcp";
    if (web) scheme = std::string(config.type == "ws" ? "ws" : "http") + (config.ssl ? "s" : "");
    std::vector<std::string> list;
    for (const Socket::ptr& socket : server->getSocks()) {
        const std::string address = socket->getLocalAddress()->toString();
        list.push_back(socket->getFamily() == AF_UNIX ? "unix:" + address
                                                      : fmt::format("{}://{}", scheme, address));
    }
    return list;
}

}  // namespace sylar::detail
