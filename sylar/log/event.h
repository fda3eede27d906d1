#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>

#include "sylar/log/level.h"

namespace sylar {

class Logger;

/// The facts of one line. It owns none of its text.
struct LogRecord {
    LogLevel::Level level;
    int line;
    std::string_view file;
    std::string_view logger;
    std::string_view message;
    std::string_view threadName;
    pid_t threadId;
    uint64_t fiberId;
    timespec time;  ///< On the wall clock.

    /// Milliseconds from the start of the program to `time`.
    uint64_t elapsed() const noexcept;
};

/// A line as a user's appender gets it. It never changes, and may be kept and read by any thread.
class LogEvent {
public:
    using ptr = std::shared_ptr<LogEvent>;

    /// Copies the text that `record` refers to.
    LogEvent(std::shared_ptr<Logger> logger, const LogRecord& record);
    LogEvent(const LogEvent&) = delete;
    LogEvent& operator=(const LogEvent&) = delete;

    const std::shared_ptr<Logger>& getLogger() const noexcept { return m_logger; }
    LogLevel::Level getLevel() const noexcept { return m_record.level; }
    const std::string& getContent() const noexcept { return m_message; }
    const char* getFile() const noexcept { return m_file.c_str(); }
    int getLine() const noexcept { return m_record.line; }
    pid_t getThreadId() const noexcept { return m_record.threadId; }
    const std::string& getThreadName() const noexcept { return m_threadName; }
    uint64_t getFiberId() const noexcept { return m_record.fiberId; }
    time_t getTime() const noexcept { return m_record.time.tv_sec; }
    uint64_t getElapse() const noexcept { return m_elapsed; }
    const LogRecord& getRecord() const noexcept { return m_record; }

private:
    std::shared_ptr<Logger> m_logger;
    std::string m_file;
    std::string m_loggerName;
    std::string m_message;
    std::string m_threadName;
    uint64_t m_elapsed;
    LogRecord m_record;
};

}  // namespace sylar
