#include <algorithm>
#include <array>

#include "sylar/base/wall_clock.h"
#include "sylar/log/escape.h"
#include "sylar/log/layout.h"
#include "sylar/log/level_name.h"
#include "sylar/log/setup_lock.h"

namespace sylar::detail {
namespace {

[[gnu::noinline]] std::string LongDateText(const std::string& format, time_t second) {
    const Spinlock::Lock noFork(g_logSetupLock);  // A child would find libc's own lock held.
    return Time2Str(second, format);
}

}  // namespace

// A date's text changes once a second, so each thread remembers the last few that it made. It is
// empty if it is longer than `kLongestDate`.
inline std::string_view LogLayout::DateText(const std::string& format, time_t second) {
    struct CachedDate {
        const std::string* format;
        time_t second;
        size_t size;
        char text[kLongestDate + 1];
    };
    static SYLAR_THREAD_LOCAL CachedDate t_dates[4] = {};
    static SYLAR_THREAD_LOCAL unsigned t_oldest = 0;

    for (const CachedDate& date : t_dates) {
        if (date.format == &format && date.second == second) return {date.text, date.size};
    }
    CachedDate& date = t_dates[t_oldest++ % std::size(t_dates)];
    const Spinlock::Lock noFork(g_logSetupLock);
    tm parts{};
    localtime_r(&second, &parts);
    date.format = &format;
    date.second = second;
    date.size = strftime(date.text, sizeof date.text, format.c_str(), &parts);
    return {date.text, date.size};
}

void LogLayout::format(LogText& out, const LogRecord& record) const {
    const bool plain = m_json ? IsPlainAsJson(record) : IsPlainAsLogText(record);
    plain ? write(out, record) : escapeAndWrite(out, record);
}

[[gnu::noinline]] void LogLayout::escapeAndWrite(LogText& out, LogRecord record) const {
    const std::array texts = {&record.message, &record.logger, &record.threadName, &record.file};
    std::array<size_t, texts.size() + 1> starts{};
    LogText escaped;
    for (size_t i = 0; i < texts.size(); ++i) {
        const LogBlanks blanks = texts[i] == &record.message ? LogBlanks::keep : LogBlanks::escape;
        m_json ? AppendJsonText(escaped, *texts[i]) : AppendLogText(escaped, *texts[i], blanks);
        starts[i + 1] = escaped.size();
    }
    for (size_t i = 0; i < texts.size(); ++i) {
        *texts[i] = View(escaped).substr(starts[i], starts[i + 1] - starts[i]);
    }
    write(out, record);
}

void LogLayout::write(LogText& out, const LogRecord& record) const {
    const size_t longestName =
        std::max({record.logger.size(), record.threadName.size(), record.file.size()});
    const size_t most =
        m_mostOtherBytes + m_messageFields * record.message.size() + m_nameFields * longestName;
    char* to = Room(out, most);
    for (const Item& item : m_items) {
        const size_t size = item.literal.size();
        std::memcpy(to, item.start, sizeof item.start);
        if (size > sizeof item.start) Put(to, item.literal);
        to += size;
        switch (item.field) {
            case 0:
                break;
            case 'm':
                to = Put(to, record.message);
                break;
            case 'p':
                to = Put(to, LevelName(record.level));
                break;
            case 'c':
                to = Put(to, record.logger);
                break;
            case 'N':
                to = Put(to, record.threadName);
                break;
            case 'f':
                to = Put(to, record.file);
                break;
            case 'r':
                to = PutNumber(to, record.elapsed());
                break;
            case 't':
                to = PutNumber(to, record.threadId);
                break;
            case 'F':
                to = PutNumber(to, record.fiberId);
                break;
            case 'l':
                to = PutNumber(to, record.line);
                break;
            case 'd': {
                const std::string_view date = DateText(item.dateFormat, record.time.tv_sec);
                to = Put(to, date);
                if (SYLAR_LIKELY(!date.empty())) break;
                EndAt(out, to);
                Append(out, LongDateText(item.dateFormat, record.time.tv_sec));
                to = Room(out, most);
                break;
            }
            case kZoneField: {
                const std::string_view zone = DateText(item.dateFormat, record.time.tv_sec);
                to = Put(Put(Put(to, zone.substr(0, 3)), ":"), zone.substr(3));
                break;
            }
            default: {
                const fmt::format_int padded(1'000'000'000 + record.time.tv_nsec);
                to = std::copy_n(padded.data() + 1, item.field - '0', to);
            }
        }
    }
    EndAt(out, to);
}

}  // namespace sylar::detail
