#include "sylar/log/appender.h"

#include <unistd.h>

#include <boost/core/demangle.hpp>
#include <typeinfo>

#include "sylar/log/escape.h"
#include "sylar/log/layout.h"
#include "sylar/log/sink.h"

namespace sylar {

std::string LogAppender::toYamlString() {
    std::string type = boost::core::demangle(typeid(*this).name());
    type.erase(0, type.rfind(':', type.find('<')) + 1);
    std::string yaml = fmt::format("type: {}\n", type);
    if (getLevel() > LogLevel::DEBUG) {
        yaml += fmt::format("level: {}\n", LogLevel::ToString(getLevel()));
    }
    if (const detail::LogLayout* layout = m_layout) {
        yaml += fmt::format("formatter: {}\n", detail::QuoteText(layout->pattern()));
    }
    return yaml;
}

LogFormatter::ptr LogAppender::getFormatter() const {
    const detail::LogLayout* layout = m_layout;
    if (!layout) layout = m_loggerLayout;
    return std::make_shared<LogFormatter>(layout ? *layout : detail::LogLayout::Default());
}

void LogAppender::setFormatter(const LogFormatter::ptr& formatter) noexcept {
    m_layout = formatter ? &formatter->layout() : nullptr;
}

BufferedLogAppender::BufferedLogAppender(const std::type_info& type, detail::LogSink& sink,
                                         LogBuffering buffering)
    : m_sink(sink), m_buffering(buffering) {
    m_builtInType = &type;
    m_sink.attach(buffering);
}

BufferedLogAppender::~BufferedLogAppender() { m_sink.detach(m_buffering); }

void BufferedLogAppender::log(std::shared_ptr<Logger> logger, LogLevel::Level level,
                              LogEvent::ptr event) {
    write(getFormatter()->format(logger, level, event));
}

void BufferedLogAppender::write(std::string_view line) { m_sink.write(line, m_buffering.overflow); }

uint64_t BufferedLogAppender::getDroppedLines() const noexcept { return m_sink.droppedLines(); }

std::string BufferedLogAppender::toYamlString() {
    std::string yaml = LogAppender::toYamlString();
    if (m_sink.isFile()) yaml += fmt::format("file: {}\n", detail::QuoteText(m_sink.name()));
    if (m_buffering.overflow == LogOverflow::drop) yaml += "overflow: drop\n";
    if (m_buffering.size != LogBuffering().size) {
        yaml += fmt::format("buffer_size: {}\n", m_buffering.size);
    }
    return yaml;
}

StdoutLogAppender::StdoutLogAppender(LogBuffering buffering)
    : BufferedLogAppender(typeid(StdoutLogAppender), detail::LogSink::OfStream(STDOUT_FILENO),
                          buffering) {}

StderrLogAppender::StderrLogAppender(LogBuffering buffering)
    : BufferedLogAppender(typeid(StderrLogAppender), detail::LogSink::OfStream(STDERR_FILENO),
                          buffering) {}

FileLogAppender::FileLogAppender(const std::string& path, LogBuffering buffering)
    : BufferedLogAppender(typeid(FileLogAppender), detail::LogSink::OfFile(path), buffering) {}

}  // namespace sylar
