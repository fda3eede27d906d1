#pragma once

#include <string>

#include "sylar/http/record.h"
#include "sylar/log/logger.h"

namespace sylar::http {

/// An observer that logs a line for each request at level INFO:
///
///     127.0.0.1:50312 "GET /a?b=1 HTTP/1.1" 200 5 "https://example.org/" "curl/7.88.1" 0.042ms
///
/// That is the peer, the request, the status, the body's size, Referer, User-Agent and the time
/// taken. The logger's pattern adds the date. What the client wrote is escaped.
class AccessLog {
public:
    explicit AccessLog(Logger::ptr logger = SYLAR_LOG_NAME("access"))
        : m_logger(std::move(logger)) {}

    void operator()(const HttpRecord& record) const;

private:
    Logger::ptr m_logger;
};

}  // namespace sylar::http
