#pragma once

#include <memory>
#include <string>

#include "sylar/base/spinlock.h"
#include "sylar/log.h"

namespace sylar::test {

/// Collects the messages of a named logger for its scope, and keeps them off the test's output.
class LogCapture {
public:
    explicit LogCapture(const std::string& name = "system") : m_logger(SYLAR_LOG_NAME(name)) {
        m_logger->addAppender(m_lines);
    }
    LogCapture(const LogCapture&) = delete;
    LogCapture& operator=(const LogCapture&) = delete;
    ~LogCapture() { m_logger->delAppender(m_lines); }

    std::string text() const {
        const Spinlock::Lock lock(m_lines->lock);
        return m_lines->text;
    }

private:
    struct Lines : LogAppender {
        void log(Logger::ptr, LogLevel::Level, LogEvent::ptr event) override {
            const std::string line = LogFormatter("%m%n").format(event->getRecord());
            const Spinlock::Lock held(lock);
            text += line;
        }

        Spinlock lock;
        std::string text;  // Guarded by lock.
    };

    Logger::ptr m_logger;
    std::shared_ptr<Lines> m_lines = std::make_shared<Lines>();
};

}  // namespace sylar::test
