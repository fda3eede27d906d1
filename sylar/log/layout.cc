#include "sylar/log/layout.h"

#include <stdexcept>

#include "sylar/base/text.h"
#include "sylar/log/escape.h"
#include "sylar/log/formatter.h"
#include "sylar/log/setup_lock.h"

namespace sylar::detail {
namespace {

constexpr std::string_view kJsonLayout =
    R"({"time":"%d{%Y-%m-%dT%H:%M:%S.%6N%:z}","level":"%p","logger":"%c","thread":%t,)"
    R"("thread_name":"%N","fiber":%F,"file":"%f","line":%l,"message":"%m"}%n)";
constexpr char kZoneField = 'z';  // The offset from UTC as +01:00, which strftime cannot write.

const LogLayout* g_layouts = nullptr;  // Guarded by g_logSetupLock.

// A date's text changes once a second, so each thread remembers the last few that it made.
struct CachedDate {
    const std::string* format;
    time_t second;
    size_t size;
    char text[104];
};
SYLAR_THREAD_LOCAL CachedDate t_dates[4] = {};
SYLAR_THREAD_LOCAL unsigned t_nextDate = 0;

[[gnu::noinline]] std::string_view MakeDate(const std::string& format, time_t second) {
    CachedDate& date = t_dates[t_nextDate++ % std::size(t_dates)];
    const Spinlock::Lock noFork(g_logSetupLock);  // A child would find libc's own lock held.
    tm parts{};
    localtime_r(&second, &parts);
    date.format = &format;
    date.second = second;
    date.size = strftime(date.text, sizeof date.text, format.c_str(), &parts);
    return {date.text, date.size};
}

std::string_view DateText(const std::string& format, time_t second) {
    for (const CachedDate& date : t_dates) {
        if (date.format == &format && date.second == second) return {date.text, date.size};
    }
    return MakeDate(format, second);
}

void AppendFraction(LogText& out, long nanoseconds, size_t digits) {
    const fmt::format_int padded(1'000'000'000 + nanoseconds);
    Append(out, {padded.data() + 1, digits});
}

}  // namespace

const LogLayout& LogLayout::Of(std::string_view pattern) {
    std::unique_ptr<LogLayout> fresh(new LogLayout(pattern));
    const Spinlock::Lock lock(g_logSetupLock);
    for (const LogLayout* known = g_layouts; known; known = known->m_next) {
        if (known->m_pattern == pattern) return *known;
    }
    fresh->m_next = g_layouts;
    return *(g_layouts = fresh.release());
}

const LogLayout& LogLayout::Default() {
    static const LogLayout& layout = Of(LogFormatter::kDefaultPattern);
    return layout;
}

LogLayout::LogLayout(std::string_view pattern)
    : m_pattern(pattern), m_json(EqualsIgnoreCase(pattern, LogFormatter::kJson)) {
    parse(m_json ? kJsonLayout : pattern);
    if (m_items.back().literal.empty()) m_items.pop_back();
}

void LogLayout::parse(std::string_view pattern) {
    const auto refuse = [&](std::string_view why) {
        throw std::invalid_argument(fmt::format("bad log pattern {}: {}", QuoteText(pattern), why));
    };
    if (pattern.empty()) refuse("it is empty");
    for (size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] != '%') {
            m_items.back().literal += pattern[i];
            continue;
        }
        if (++i == pattern.size()) refuse("it ends in %; write %% for a percent sign");
        const char letter = pattern[i];
        if (const size_t fixed = std::string_view("%Tn").find(letter); fixed != pattern.npos) {
            m_items.back().literal += "%\t\n"[fixed];
        } else if (std::string_view("mpcrtNFfl").find(letter) != pattern.npos) {
            addField(letter);
        } else if (letter != 'd') {
            refuse(fmt::format("%{} is not one of %m %p %c %d %r %t %N %F %f %l %T %n %%", letter));
        } else if (pattern.substr(i + 1).starts_with('{')) {
            const size_t close = pattern.find('}', i);
            if (close == pattern.npos) refuse("%d{ has no closing }");
            addDate(pattern.substr(i + 2, close - i - 2));
            i = close;
        } else {
            addDate({});
        }
    }
}

// Cuts the format at the conversions that strftime lacks: %3N and its like, and %:z.
void LogLayout::addDate(std::string_view format) {
    if (format.empty()) format = "%Y-%m-%d %H:%M:%S";
    size_t start = 0;
    for (size_t i = 0; i + 2 < format.size(); ++i) {
        if (format[i] != '%') continue;
        const char next = format[++i];
        const bool fraction = next >= '1' && next <= '9' && format[i + 1] == 'N';
        if (!fraction && format.substr(i, 2) != ":z") continue;
        if (i - 1 > start) addField('d', format.substr(start, i - 1 - start));
        fraction ? addField(next) : addField(kZoneField, "%z");
        start = ++i + 1;
    }
    if (start < format.size()) addField('d', format.substr(start));
}

void LogLayout::addField(char field, std::string_view dateFormat) {
    if (field == 'r' || (field >= '1' && field <= '9')) m_needsExactTime = true;
    m_items.back().field = field;
    m_items.back().dateFormat = dateFormat;
    m_items.emplace_back();
}

void LogLayout::format(LogText& out, const LogRecord& record) const {
    const auto appendName = [&](std::string_view name) __attribute__((always_inline)) {
        m_json ? AppendJsonText(out, name) : Append(out, name);
    };
    for (const Item& item : m_items) {
        Append(out, item.literal);
        switch (item.field) {
            case 0:
                break;
            case 'm':
                m_json ? AppendJsonText(out, record.message) : AppendLogText(out, record.message);
                break;
            case 'p':
                Append(out, LogLevel::ToString(record.level));
                break;
            case 'c':
                appendName(record.logger);
                break;
            case 'N':
                appendName(record.threadName);
                break;
            case 'f':
                appendName(record.file);
                break;
            case 'r':
                AppendNumber(out, record.elapsed());
                break;
            case 't':
                AppendNumber(out, record.threadId);
                break;
            case 'F':
                AppendNumber(out, record.fiberId);
                break;
            case 'l':
                AppendNumber(out, record.line);
                break;
            case 'd':
                Append(out, DateText(item.dateFormat, record.time.tv_sec));
                break;
            case kZoneField: {
                const std::string_view zone = DateText(item.dateFormat, record.time.tv_sec);
                Append(out, zone.substr(0, 3));
                out.push_back(':');
                Append(out, zone.substr(3));
                break;
            }
            default:
                AppendFraction(out, record.time.tv_nsec, item.field - '0');
        }
    }
}

}  // namespace sylar::detail
