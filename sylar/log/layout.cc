#include "sylar/log/layout.h"

#include <map>
#include <stdexcept>

#include "sylar/base/singleton.h"
#include "sylar/base/text.h"
#include "sylar/log/escape.h"
#include "sylar/log/formatter.h"
#include "sylar/log/setup_lock.h"

namespace sylar::detail {
namespace {

constexpr std::string_view kJsonLayout =
    R"({"time":"%d{%Y-%m-%dT%H:%M:%S.%6N%:z}","level":"%p","logger":"%c","thread":%t,)"
    R"("thread_name":"%N","fiber":%F,"file":"%f","line":%l,"message":"%m"}%n)";

using LayoutsByPattern = std::map<std::string_view, std::unique_ptr<const LogLayout>>;

}  // namespace

const LogLayout& LogLayout::Of(std::string_view pattern) {
    std::unique_ptr<const LogLayout> fresh(new LogLayout(pattern));
    const std::string_view key = fresh->m_pattern;
    const Spinlock::Lock lock(g_logSetupLock);
    LayoutsByPattern& layouts = *Singleton<LayoutsByPattern>::GetInstance();
    return *layouts.try_emplace(key, std::move(fresh)).first->second;
}

const LogLayout& LogLayout::Default() {
    static const LogLayout& layout = Of(LogFormatter::kDefaultPattern);
    return layout;
}

LogLayout::LogLayout(std::string_view pattern)
    : m_pattern(pattern), m_json(EqualsIgnoreCase(pattern, LogFormatter::kJson)) {
    parse(m_json ? kJsonLayout : pattern);
    if (m_items.back().literal.empty()) m_items.pop_back();
    for (Item& item : m_items) {
        item.literal.copy(item.start, sizeof item.start);
        m_mostOtherBytes += std::max(item.literal.size(), sizeof item.start);
    }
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
    if (field == 'm') {
        ++m_messageFields;
    } else if (field == 'c' || field == 'N' || field == 'f') {
        ++m_nameFields;
    } else {
        m_mostOtherBytes += field == 'd' ? kLongestDate : kLongestNumber;
    }
    m_items.back().field = field;
    m_items.back().dateFormat = dateFormat;
    m_items.emplace_back();
}

}  // namespace sylar::detail
