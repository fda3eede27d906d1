#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>

#include "sylar/log/formatter.h"

namespace sylar {

namespace detail {
class LogSink;
}

/// A destination for lines. Any thread may call its methods at any time, and only `log` may park.
class LogAppender {
public:
    using ptr = std::shared_ptr<LogAppender>;

    virtual ~LogAppender() = default;

    /// Takes a line that has passed the levels of the logger and of this appender. It runs on the
    /// fiber or thread that logged, under no lock: it may park, and may run on several threads at
    /// once. An exception from it is reported on stderr and goes no further, and lines that it logs
    /// itself do not come back to it.
    virtual void log(std::shared_ptr<Logger> logger, LogLevel::Level level,
                     LogEvent::ptr event) = 0;

    /// This appender's settings, as a YAML map.
    virtual std::string toYamlString();

    LogLevel::Level getLevel() const noexcept { return m_level.load(std::memory_order_relaxed); }
    void setLevel(LogLevel::Level level) noexcept { m_level = level; }

    /// Its own formatter, or else that of the logger it was last added to. Never null.
    LogFormatter::ptr getFormatter() const;

    /// Gives it a formatter of its own. Null goes back to the logger's.
    void setFormatter(const LogFormatter::ptr& formatter) noexcept;

private:
    friend class Logger;
    friend class BufferedLogAppender;

    /// Whether a logger may skip `log`, and the event that it needs: not so in a derived class.
    bool isBuiltIn() const noexcept { return &typeid(*this) == m_builtInType; }

    const std::type_info* m_builtInType = nullptr;
    std::atomic<LogLevel::Level> m_level{LogLevel::DEBUG};
    std::atomic<const detail::LogLayout*> m_layout{nullptr};
    std::atomic<const detail::LogLayout*> m_loggerLayout{nullptr};
};

/// What happens to a line for which the buffer has no room.
enum class LogOverflow : uint8_t {
    wait,  ///< The caller parks until there is room. No line is lost.
    drop,  ///< The line is dropped and counted. The caller never waits.
};

struct LogBuffering {
    LogOverflow overflow = LogOverflow::wait;
    /// In bytes. Appenders of one destination share a buffer, which the newest of them sizes.
    size_t size = size_t{4} << 20;

    bool operator==(const LogBuffering&) const = default;
};

/// An appender that leaves the writing to a background thread. Lines that are still buffered when
/// it is destroyed are written all the same.
class BufferedLogAppender : public LogAppender {
public:
    ~BufferedLogAppender() override;

    void log(std::shared_ptr<Logger> logger, LogLevel::Level level, LogEvent::ptr event) override;
    std::string toYamlString() override;

    /// How many lines its destination has lost, to a full buffer or to failed writes.
    uint64_t getDroppedLines() const noexcept;

protected:
    BufferedLogAppender(const std::type_info& type, detail::LogSink& sink, LogBuffering buffering);

private:
    friend class Logger;

    void write(std::string_view line);

    detail::LogSink& m_sink;
    LogBuffering m_buffering;
};

/// Writes to descriptor 1, bypassing the buffers of stdio and `std::cout`.
class StdoutLogAppender : public BufferedLogAppender {
public:
    using ptr = std::shared_ptr<StdoutLogAppender>;
    explicit StdoutLogAppender(LogBuffering buffering = {});
};

/// Writes to descriptor 2.
class StderrLogAppender : public BufferedLogAppender {
public:
    using ptr = std::shared_ptr<StderrLogAppender>;
    explicit StderrLogAppender(LogBuffering buffering = {});
};

/// Appends to a file or a named pipe, creating the file and its directories. A file that has been
/// moved or deleted is created again within a second. Failures are reported on stderr.
class FileLogAppender : public BufferedLogAppender {
public:
    using ptr = std::shared_ptr<FileLogAppender>;

    /// A relative path counts from the working directory at this moment. It blocks the thread for
    /// the opening, and does not throw if that fails: each later write tries again.
    explicit FileLogAppender(const std::string& path, LogBuffering buffering = {});
};

}  // namespace sylar
