#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "sylar/base/unique_fd.h"
#include "sylar/log.h"
#include "tests/support/catch.h"
#include "tests/support/temp_dir.h"
#include "tests/support/wait_until.h"

namespace sylar::test {

inline Logger::ptr LoggerTo(LogAppender::ptr appender, const std::string& pattern = "%m%n") {
    auto logger = std::make_shared<Logger>("test");
    logger->setFormatter(pattern);
    logger->addAppender(std::move(appender));
    return logger;
}

/// A logger whose lines go to a file of its own.
struct FileLog {
    explicit FileLog(const std::string& pattern = "%m%n", LogBuffering buffering = {})
        : appender(std::make_shared<FileLogAppender>(dir.path("log"), buffering)),
          logger(LoggerTo(appender, pattern)) {}
    ~FileLog() { FlushLogs(); }

    std::string text() const {
        FlushLogs();
        return dir.read("log");
    }

    TempDir dir;
    FileLogAppender::ptr appender;
    Logger::ptr logger;
};

/// A logger whose lines go, through a small buffer, into a pipe that is read only on request.
struct PipeLog {
    explicit PipeLog(LogOverflow overflow) {
        mkfifo(dir.path("pipe").c_str(), 0600);
        reader.reset(open(dir.path("pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        appender =
            std::make_shared<FileLogAppender>(dir.path("pipe"), LogBuffering{overflow, 4096});
        fcntl(reader.get(), F_SETFL, 0);
        logger = LoggerTo(appender);
    }

    /// Blocks until `count` lines have come.
    std::string readLines(size_t count) const {
        std::string text;
        char block[4096];
        while (count > 0) {
            const ssize_t size = read(reader.get(), block, sizeof block);
            if (size <= 0) break;
            text.append(block, size);
            count -= std::count(block, block + size, '\n');
        }
        return text;
    }

    TempDir dir;
    UniqueFd reader;
    FileLogAppender::ptr appender;
    Logger::ptr logger;
};

/// An appender that calls a function.
class CallbackAppender : public LogAppender {
public:
    explicit CallbackAppender(std::function<void(LogEvent::ptr)> take) : m_take(std::move(take)) {}
    void log(Logger::ptr, LogLevel::Level, LogEvent::ptr event) override { m_take(event); }

private:
    std::function<void(LogEvent::ptr)> m_take;
};

inline std::vector<std::string> SplitLines(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream input(text);
    for (std::string line; std::getline(input, line);) lines.push_back(line);
    return lines;
}

/// The lines "line 0" to "line `count - 1`".
inline std::string NumberedLines(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += "line " + std::to_string(i) + "\n";
    return text;
}

inline void LogNumberedLines(const Logger::ptr& logger, int count) {
    for (int i = 0; i < count; ++i) SYLAR_LOG_INFO(logger) << "line " << i;
}

}  // namespace sylar::test
