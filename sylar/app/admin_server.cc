#include "sylar/app/admin_server.h"

#include "sylar/app/metrics.h"
#include "sylar/app/settings_page.h"
#include "sylar/http/http_server.h"
#include "sylar/scheduler/inspection.h"

namespace sylar::detail {
namespace {

constexpr std::string_view kPlainText = "text/plain; charset=utf-8";
constexpr std::string_view kPrometheusText = "text/plain; version=0.0.4; charset=utf-8";
// These take nothing that is large, and must not use up the descriptors of the real servers.
constexpr size_t kMostAdminConnections = 64;
constexpr size_t kLargestAdminBody = 4096;

void AddAdminPage(http::HttpServer& server, const std::string& path, std::string_view type,
                  std::function<std::string(http::HttpResponse&)> render) {
    server.getServletDispatch()->addServlet(
        http::HttpMethod::GET, path,
        [type, render = std::move(render)](const auto&, const auto& response, const auto&) {
            response->setHeader("Content-Type", type);
            response->setHeader("Cache-Control", "no-store");
            response->setHeader("X-Content-Type-Options", "nosniff");
            response->setBody(render(*response));
            return 0;
        });
}

}  // namespace

HostedServer MakeAdminServer(IOManager& workers, const std::string& address,
                             const std::function<ServiceStatus()>& status) {
    const auto server = std::make_shared<http::HttpServer>(true, &workers);
    TcpServerOptions options;
    options.maxConnections = kMostAdminConnections;
    server->setOptions(options);
    http::ServerLimits limits;
    limits.request.maxBodySize = kLargestAdminBody;
    server->setLimits(limits);

    AddAdminPage(*server, "/", "text/html; charset=utf-8",
                 [status](auto&) { return RenderStatusPage(status()); });
    AddAdminPage(*server, "/healthz", kPlainText, [](auto&) { return "ok\n"; });
    AddAdminPage(*server, "/readyz", kPlainText, [status](http::HttpResponse& response) {
        if (status().ready) return "ready\n";
        response.setStatus(http::HttpStatus::SERVICE_UNAVAILABLE);
        return "draining\n";
    });
    AddAdminPage(*server, "/metrics", kPrometheusText, [status](auto&) {
        MetricsWriter writer;
        WriteServiceMetrics(status(), writer);
        MetricsMgr::GetInstance()->collect(writer);
        return writer.text();
    });
    AddAdminPage(*server, "/fibers", kPlainText, [](auto&) { return DumpFibers(); });
    AddAdminPage(*server, "/config", kPlainText, [](auto&) { return DescribeSettings(); });

    ServerConfig config;
    config.id = "admin";
    config.addresses = {address};
    return {std::move(config), server};
}

}  // namespace sylar::detail
