#include "sylar/log/formatter.h"

#include "sylar/log/layout.h"

namespace sylar {

LogFormatter::LogFormatter(std::string_view pattern) : m_layout(&detail::LogLayout::Of(pattern)) {}

const std::string& LogFormatter::getPattern() const noexcept { return m_layout->pattern(); }

std::string LogFormatter::format(const LogRecord& record) const {
    const auto scratch = detail::LogScratch::Take();
    m_layout->format(scratch->line, record);
    return fmt::to_string(scratch->line);
}

std::string LogFormatter::format(const std::shared_ptr<Logger>&, LogLevel::Level level,
                                 const LogEvent::ptr& event) const {
    LogRecord record = event->getRecord();
    record.level = level;
    return format(record);
}

}  // namespace sylar
