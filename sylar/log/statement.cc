// The three kinds of log statement. Each builds its message in a scratch and emits it.
#include <cstdarg>
#include <cstdio>

#include "sylar/base/errno_guard.h"
#include "sylar/log/logger.h"
#include "sylar/log/scratch.h"

namespace sylar::detail {

LogStatement::LogStatement(const LogSite& site)
    : m_site(site), m_stream(*LogScratch::Take().release()) {}

LogStatement::~LogStatement() {
    const LogScratch::Lease scratch(&static_cast<LogScratch&>(m_stream));
    m_site.emit(*scratch);
}

void LogPrintf(const LogSite& site, const char* format, ...) {
    const ErrnoGuard keepErrno;
    const LogScratch::Lease scratch = LogScratch::Take();
    LogText& message = scratch->message;
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        const int size = std::vsnprintf(message.data(), message.capacity(), format, arguments);
        va_end(arguments);
        if (size < 0) {
            Append(message, format);
            break;
        }
        if (static_cast<size_t>(size) < message.capacity()) {
            message.resize(size);
            break;
        }
        const ErrnoGuard keepForPercentM;
        message.reserve(size + size_t{1});
    }
    site.emit(*scratch);
}

void LogFormatted(const LogSite& site, fmt::string_view format, fmt::format_args arguments) {
    const LogScratch::Lease scratch = LogScratch::Take();
    try {
        fmt::vformat_to(fmt::appender(scratch->message), format, arguments);
    } catch (const fmt::format_error& error) {
        fmt::format_to(fmt::appender(scratch->message), " [cannot format \"{}\": {}]", format,
                       error.what());
    }
    site.emit(*scratch);
}

}  // namespace sylar::detail
