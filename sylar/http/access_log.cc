#include "sylar/http/access_log.h"

namespace sylar::http {
namespace {

std::string LoggedRequestLine(const HttpRequest& request) {
    if (request.getPath().empty()) return "-";  // It was refused before its target was read.
    return std::string(HttpMethodToString(request.getMethod())) + ' ' + request.getTarget() +
           (request.getVersion() == 0x10 ? " HTTP/1.0" : " HTTP/1.1");
}

}  // namespace

void AccessLog::operator()(const HttpRecord& record) const {
    const auto field = [&](std::string_view name) {
        return detail::Quoted(record.request.getHeaders().find(name).value_or("-"));
    };
    const auto micros = record.elapsed / std::chrono::microseconds(1);
    SYLAR_LOG_PRINT_INFO(m_logger, "{} \"{}\" {} {} {} {} {}.{:03}ms",
                         record.session.getRemoteAddressString(), LoggedRequestLine(record.request),
                         ToCode(record.response.getStatus()), record.bodySize, field("Referer"),
                         field("User-Agent"), micros / 1000, micros % 1000);
}

}  // namespace sylar::http
