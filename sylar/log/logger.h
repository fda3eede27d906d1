// Named loggers, and the statements that write to them:
//
//   SYLAR_LOG_INFO(logger) << "accepted " << count;        // A std::ostream.
//   SYLAR_LOG_FMT_INFO(logger, "accepted %d", count);      // As printf.
//   SYLAR_LOG_PRINT_INFO(logger, "accepted {}", count);    // As fmt::print and std::print.
//
// Any fiber or thread may log, also from static constructors and destructors. Below the logger's
// level the message is not evaluated. A statement keeps errno. It parks while the buffer is full,
// and a FATAL one until the line is written, so never log under a Spinlock.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sylar/base/compiler.h"
#include "sylar/log/level.h"
#include "sylar/log/stream.h"

#define SYLAR_LOG_ROOT() ::sylar::RootLogger()
#define SYLAR_LOG_NAME(name) ::sylar::NamedLogger(name)

// The switch evaluates each argument once and cannot capture an `else` that follows.
#define SYLAR_DETAIL_LOG(logger, level)                          \
    switch (const auto& sylarLogger = (logger);                  \
            const ::sylar::LogLevel::Level sylarLevel = (level)) \
    default:                                                     \
        !sylarLogger->isEnabled(sylarLevel) ? void():
#define SYLAR_DETAIL_LOG_SITE \
    ::sylar::detail::LogSite { *sylarLogger, sylarLevel, __LINE__, __FILE__ }

#define SYLAR_LOG_LEVEL(logger, level) \
    SYLAR_DETAIL_LOG(logger, level)    \
    ::sylar::detail::LogEnd() & ::sylar::detail::LogStatement(SYLAR_DETAIL_LOG_SITE).stream()
#define SYLAR_LOG_FMT_LEVEL(logger, level, ...) \
    SYLAR_DETAIL_LOG(logger, level)::sylar::detail::LogPrintf(SYLAR_DETAIL_LOG_SITE, __VA_ARGS__)
#define SYLAR_LOG_PRINT_LEVEL(logger, level, ...) \
    SYLAR_DETAIL_LOG(logger, level)::sylar::detail::LogPrint(SYLAR_DETAIL_LOG_SITE, __VA_ARGS__)

#define SYLAR_LOG_DEBUG(logger) SYLAR_LOG_LEVEL(logger, ::sylar::LogLevel::DEBUG)
#define SYLAR_LOG_INFO(logger) SYLAR_LOG_LEVEL(logger, ::sylar::LogLevel::INFO)
#define SYLAR_LOG_WARN(logger) SYLAR_LOG_LEVEL(logger, ::sylar::LogLevel::WARN)
#define SYLAR_LOG_ERROR(logger) SYLAR_LOG_LEVEL(logger, ::sylar::LogLevel::ERROR)
#define SYLAR_LOG_FATAL(logger) SYLAR_LOG_LEVEL(logger, ::sylar::LogLevel::FATAL)

#define SYLAR_LOG_FMT_DEBUG(logger, ...) \
    SYLAR_LOG_FMT_LEVEL(logger, ::sylar::LogLevel::DEBUG, __VA_ARGS__)
#define SYLAR_LOG_FMT_INFO(logger, ...) \
    SYLAR_LOG_FMT_LEVEL(logger, ::sylar::LogLevel::INFO, __VA_ARGS__)
#define SYLAR_LOG_FMT_WARN(logger, ...) \
    SYLAR_LOG_FMT_LEVEL(logger, ::sylar::LogLevel::WARN, __VA_ARGS__)
#define SYLAR_LOG_FMT_ERROR(logger, ...) \
    SYLAR_LOG_FMT_LEVEL(logger, ::sylar::LogLevel::ERROR, __VA_ARGS__)
#define SYLAR_LOG_FMT_FATAL(logger, ...) \
    SYLAR_LOG_FMT_LEVEL(logger, ::sylar::LogLevel::FATAL, __VA_ARGS__)

#define SYLAR_LOG_PRINT_DEBUG(logger, ...) \
    SYLAR_LOG_PRINT_LEVEL(logger, ::sylar::LogLevel::DEBUG, __VA_ARGS__)
#define SYLAR_LOG_PRINT_INFO(logger, ...) \
    SYLAR_LOG_PRINT_LEVEL(logger, ::sylar::LogLevel::INFO, __VA_ARGS__)
#define SYLAR_LOG_PRINT_WARN(logger, ...) \
    SYLAR_LOG_PRINT_LEVEL(logger, ::sylar::LogLevel::WARN, __VA_ARGS__)
#define SYLAR_LOG_PRINT_ERROR(logger, ...) \
    SYLAR_LOG_PRINT_LEVEL(logger, ::sylar::LogLevel::ERROR, __VA_ARGS__)
#define SYLAR_LOG_PRINT_FATAL(logger, ...) \
    SYLAR_LOG_PRINT_LEVEL(logger, ::sylar::LogLevel::FATAL, __VA_ARGS__)

namespace sylar {

class LogAppender;
class LogFormatter;

namespace detail {
class LogLayout;
class LogScratch;
struct LogSite;
}  // namespace detail

/// A source of lines, with a level, a formatter and appenders. While it has no appenders it uses
/// root's. Any thread may change it while others log; none of these calls parks.
class Logger : public std::enable_shared_from_this<Logger> {
public:
    using ptr = std::shared_ptr<Logger>;
    using Appenders = std::vector<std::shared_ptr<LogAppender>>;

    /// A logger that `SYLAR_LOG_NAME` and the configuration do not know of.
    explicit Logger(std::string name = "root");

    const std::string& getName() const noexcept { return m_name; }

    bool isEnabled(LogLevel::Level level) const noexcept { return level >= getLevel(); }
    LogLevel::Level getLevel() const noexcept { return m_level.load(std::memory_order_relaxed); }

    /// With `UNKNOWN`, as at first, the level is DEBUG; but a named logger without appenders then
    /// follows root's level.
    void setLevel(LogLevel::Level level);

    Appenders getAppenders() const;
    void addAppender(std::shared_ptr<LogAppender> appender);
    void delAppender(const std::shared_ptr<LogAppender>& appender);
    void clearAppenders() { setAppenders({}); }

    /// Replaces all appenders in one step, so that no line falls between the old and the new.
    void setAppenders(Appenders appenders);

    /// The formatter for appenders that have none of their own. Null restores the default.
    void setFormatter(const std::shared_ptr<LogFormatter>& formatter);

    /// Throws `std::invalid_argument` for a bad pattern, and then changes nothing.
    void setFormatter(const std::string& pattern);
    std::shared_ptr<LogFormatter> getFormatter() const;

    /// Its settings, as an item of the `logs` list.
    std::string toYamlString() const;

private:
    friend class LoggerManager;
    friend struct detail::LogSite;

    template <class Edit>
    void editAppenders(Edit edit);
    void refresh() noexcept;
    void dispatch(const detail::LogSite& site, detail::LogScratch& scratch);

    std::atomic<LogLevel::Level> m_level{LogLevel::DEBUG};  // The level in effect.
    const std::string m_name;
    std::atomic<const detail::LogLayout*> m_layout{nullptr};

    // Guarded by g_logSetupLock.
    LogLevel::Level m_ownLevel = LogLevel::UNKNOWN;
    std::shared_ptr<Appenders> m_appenders;  // Null rather than empty. See `dispatch`.
    Logger* m_root = nullptr;                // Set in named loggers other than root.
    std::vector<Logger*> m_followers;        // Set in root.
};

/// The logger called "root". At first it writes to stdout.
const Logger::ptr& RootLogger();

/// The logger called "system", which takes the library's own lines.
const Logger::ptr& SystemLogger();

/// The logger of this name, made on first use and never destroyed. Keep the result: the look-up
/// takes a lock.
const Logger::ptr& NamedLogger(std::string_view name);

namespace detail {

struct LogSite {
    Logger& logger;
    LogLevel::Level level;
    int line;
    std::string_view file;

    /// Hands the scratch's message to the appenders.
    void emit(LogScratch& scratch) const noexcept;
};

/// Gathers a streamed message, and logs it at the end of the statement.
class LogStatement {
public:
    explicit LogStatement(const LogSite& site);
    LogStatement(const LogStatement&) = delete;
    LogStatement& operator=(const LogStatement&) = delete;
    ~LogStatement();

    LogStream& stream() const noexcept { return m_stream; }

private:
    const LogSite& m_site;
    LogStream& m_stream;
};

/// Gives a chain of `<<` the type void.
struct LogEnd {
    void operator&(const std::ostream&) const noexcept {}
};

[[gnu::format(printf, 2, 3)]] void LogPrintf(const LogSite& site, const char* format, ...);
void LogFormatted(const LogSite& site, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
void LogPrint(const LogSite& site, fmt::format_string<Arguments...> format,
              Arguments&&... arguments) {
#if FMT_VERSION >= 100000
    LogFormatted(site, format.get(), fmt::make_format_args(arguments...));
#else
    LogFormatted(site, format, fmt::make_format_args(arguments...));
#endif
}

}  // namespace detail
}  // namespace sylar
