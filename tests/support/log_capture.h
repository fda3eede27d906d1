#pragma once

#include <memory>
#include <string>

#include "sylar/log.h"
#include "tests/support/temp_dir.h"

namespace sylar::test {

/// Collects the messages of a named logger for its scope, and keeps them off the test's output.
class LogCapture {
public:
    explicit LogCapture(const std::string& name) : m_logger(SYLAR_LOG_NAME(name)) {
        m_appender->setFormatter(std::make_shared<LogFormatter>("%m%n"));
        m_logger->addAppender(m_appender);
    }
    LogCapture(const LogCapture&) = delete;
    LogCapture& operator=(const LogCapture&) = delete;
    ~LogCapture() {
        m_logger->delAppender(m_appender);
        FlushLogs();
    }

    std::string text() const {
        FlushLogs();
        return m_dir.read("log");
    }

private:
    TempDir m_dir;
    Logger::ptr m_logger;
    LogAppender::ptr m_appender = std::make_shared<FileLogAppender>(m_dir.path("log"));
};

}  // namespace sylar::test
