// The three kinds of log statement. Each builds its message in a scratch and emits it.
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "sylar/base/errno_guard.h"
#include "sylar/log/logger.h"
#include "sylar/log/scratch.h"

namespace sylar::detail {
namespace {

// Most formats have only bare %s, %d and %u, for which vsnprintf takes twice as long as this, and
// far more stack. False at any other conversion.
bool TryPlainPrintf(LogText& out, const char* format, va_list arguments) {
    while (const char* percent = std::strchr(format, '%')) {
        Append(out, {format, percent});
        format = percent + 1;
        const auto take = [&](std::string_view conversion) {
            for (size_t i = 0; i < conversion.size(); ++i) {
                if (format[i] != conversion[i]) return false;
            }
            format += conversion.size();
            return true;
        };
        // NOLINTBEGIN(bugprone-branch-clone): the check cannot see va_arg's type.
        if (take("s")) {
            const char* text = va_arg(arguments, const char*);
            Append(out, text ? text : "(null)");
        } else if (take("d")) {
            AppendNumber(out, va_arg(arguments, int));
        } else if (take("u")) {
            AppendNumber(out, va_arg(arguments, unsigned));
        } else if (take("ld")) {
            AppendNumber(out, va_arg(arguments, long));
        } else if (take("lu")) {
            AppendNumber(out, va_arg(arguments, unsigned long));
        } else if (take("zu")) {
            AppendNumber(out, va_arg(arguments, size_t));
        } else {
            return false;
        }
        // NOLINTEND(bugprone-branch-clone)
    }
    Append(out, format);
    return true;
}

void LibcPrintf(LogText& out, const char* format, va_list arguments) {
    const int forPercentM = errno;
    va_list again;
    va_copy(again, arguments);
    const int size = std::vsnprintf(out.data(), out.capacity(), format, arguments);
    out.clear();
    if (size < 0) {
        Append(out, format);
    } else if (static_cast<size_t>(size) >= out.capacity()) {
        out.reserve(size + size_t{1});
        errno = forPercentM;
        std::vsnprintf(out.data(), out.capacity(), format, again);
    }
    if (size >= 0) out.resize(size);
    va_end(again);
}

}  // namespace

LogStatement::LogStatement(const LogSite& site)
    : m_site(site), m_stream(*LogScratch::Take().release()) {}

LogStatement::~LogStatement() {
    const LogScratch::Lease scratch(&static_cast<LogScratch&>(m_stream));
    m_site.emit(*scratch);
}

void LogPrintf(const LogSite& site, const char* format, ...) {
    const ErrnoGuard keepErrno;
    const LogScratch::Lease scratch = LogScratch::Take();
    va_list arguments;
    va_start(arguments, format);
    const bool plain = TryPlainPrintf(scratch->message, format, arguments);
    va_end(arguments);
    if (!plain) {
        va_start(arguments, format);
        LibcPrintf(scratch->message, format, arguments);
        va_end(arguments);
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
