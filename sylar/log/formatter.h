#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sylar/log/event.h"

namespace sylar {

namespace detail {
class LogLayout;
}

/// Turns events into lines; docs/log.md lists the pattern letters. It never changes, so any
/// thread may use it, and it never parks.
class LogFormatter {
public:
    using ptr = std::shared_ptr<LogFormatter>;

    static constexpr const char* kDefaultPattern =
        "%d{%Y-%m-%d %H:%M:%S}%T%t%T%N%T%F%T[%p]%T[%c]%T%f:%l%T%m%n";

    /// In place of a pattern: one JSON object a line.
    static constexpr const char* kJson = "json";

    /// Throws `std::invalid_argument`, naming the mistake, for a bad pattern.
    explicit LogFormatter(std::string_view pattern = kDefaultPattern);
    explicit LogFormatter(const detail::LogLayout& layout) noexcept : m_layout(&layout) {}

    const std::string& getPattern() const noexcept;
    const detail::LogLayout& layout() const noexcept { return *m_layout; }

    std::string format(const LogRecord& record) const;

    /// Takes the arguments of `LogAppender::log` as they are.
    std::string format(const std::shared_ptr<Logger>& logger, LogLevel::Level level,
                       const LogEvent::ptr& event) const;

private:
    const detail::LogLayout* m_layout;
};

}  // namespace sylar
