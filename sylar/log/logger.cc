#include "sylar/log/logger.h"

#include <set>
#include <span>
#include <tuple>

#include "sylar/base/errno_guard.h"
#include "sylar/base/exception_text.h"
#include "sylar/base/singleton.h"
#include "sylar/base/text.h"
#include "sylar/log/appender.h"
#include "sylar/log/escape.h"
#include "sylar/log/layout.h"
#include "sylar/log/setup_lock.h"
#include "sylar/log/sink.h"

namespace sylar {
namespace {

using detail::g_logSetupLock;

// `map` as an item of a YAML list that is indented by `indent`.
std::string AsYamlItem(std::string_view map, std::string_view indent) {
    std::string item = fmt::format("{}- ", indent);
    for (const char c : Trim(map)) {
        item += c;
        if (c == '\n') item.append(indent).append("  ");
    }
    return item + '\n';
}

// Notes that the running fiber or thread is inside a user's appender. What that appender logs,
// perhaps through a library, must not come back to it.
class AppenderCall {
public:
    explicit AppenderCall(const LogAppender& appender) {
        const Spinlock::Lock lock(g_logSetupLock);
        const uint64_t fiber = GetFiberId();
        std::tie(m_call, m_outermost) =
            m_calls.emplace(&appender, fiber, fiber ? 0 : GetThreadId());
    }
    AppenderCall(const AppenderCall&) = delete;
    AppenderCall& operator=(const AppenderCall&) = delete;
    ~AppenderCall() {
        const Spinlock::Lock lock(g_logSetupLock);
        if (m_outermost) m_calls.erase(m_call);
    }

    bool isOutermost() const noexcept { return m_outermost; }

private:
    using Calls = std::set<std::tuple<const LogAppender*, uint64_t, pid_t>>;

    Calls& m_calls = *Singleton<Calls>::GetInstance();  // Guarded by g_logSetupLock.
    Calls::iterator m_call;
    bool m_outermost = false;
};

[[gnu::noinline]] void CallUserAppender(LogAppender& appender, Logger& logger,
                                        const LogRecord& record, LogEvent::ptr& event) {
    const AppenderCall call(appender);
    if (!call.isOutermost()) return;
    try {
        if (!event) event = std::make_shared<LogEvent>(logger.weak_from_this().lock(), record);
        appender.log(event->getLogger(), record.level, event);
    } catch (...) {
        detail::ReportLogTrouble(fmt::format("an appender of {} failed: {}", logger.getName(),
                                             detail::DescribeException()));
    }
}

}  // namespace

Logger::Logger(std::string name) : m_name(std::move(name)) {}

// Works out what follows from the settings. Needs g_logSetupLock.
void Logger::refresh() noexcept {
    const LogLevel::Level unset = m_root && !m_appenders ? m_root->getLevel() : LogLevel::DEBUG;
    const LogLevel::Level level = m_ownLevel != LogLevel::UNKNOWN ? m_ownLevel : unset;
    if (m_level.exchange(level) == level) return;
    for (Logger* follower : m_followers) follower->refresh();
}

void Logger::setLevel(LogLevel::Level level) {
    const Spinlock::Lock lock(g_logSetupLock);
    m_ownLevel = level;
    refresh();
}

Logger::Appenders Logger::getAppenders() const {
    const Spinlock::Lock lock(g_logSetupLock);
    return m_appenders ? *m_appenders : Appenders();
}

template <class Edit>
void Logger::editAppenders(Edit edit) {
    std::shared_ptr<const Appenders> old;  // Users' destructors run once the lock is free.
    const Spinlock::Lock lock(g_logSetupLock);
    old = m_appenders;
    Appenders edited = old ? *old : Appenders();
    edit(edited);
    std::erase(edited, nullptr);
    for (const auto& appender : edited) appender->m_loggerLayout = m_layout.load();
    m_appenders = edited.empty() ? nullptr : std::make_shared<Appenders>(std::move(edited));
    refresh();
}

void Logger::addAppender(LogAppender::ptr appender) {
    if (!appender) return;
    const Spinlock::Lock lock(g_logSetupLock);
    if (!m_appenders || m_appenders->size() == m_appenders->capacity()) {
        auto roomier = std::make_shared<Appenders>(m_appenders ? *m_appenders : Appenders());
        roomier->reserve(2 * roomier->size() + 1);
        m_appenders = std::move(roomier);
    }
    appender->m_loggerLayout = m_layout.load();
    m_appenders->push_back(std::move(appender));
    refresh();
}

void Logger::delAppender(const LogAppender::ptr& appender) {
    editAppenders([&](Appenders& list) { std::erase(list, appender); });
}

void Logger::setAppenders(Appenders appenders) {
    editAppenders([&](Appenders& list) { list = appenders; });
}

void Logger::setFormatter(const LogFormatter::ptr& formatter) {
    m_layout = formatter ? &formatter->layout() : nullptr;
    editAppenders([](Appenders&) {});
}

void Logger::setFormatter(const std::string& pattern) {
    setFormatter(std::make_shared<LogFormatter>(pattern));
}

LogFormatter::ptr Logger::getFormatter() const {
    const detail::LogLayout* layout = m_layout;
    return std::make_shared<LogFormatter>(layout ? *layout : detail::LogLayout::Default());
}

std::string Logger::toYamlString() const {
    std::string yaml = fmt::format("name: {}\nlevel: {}\n", detail::QuoteText(m_name),
                                   LogLevel::ToString(getLevel()));
    if (const detail::LogLayout* layout = m_layout) {
        yaml += fmt::format("formatter: {}\n", detail::QuoteText(layout->pattern()));
    }
    const Appenders appenders = getAppenders();
    if (!appenders.empty()) yaml += "appenders:\n";
    for (const auto& appender : appenders) yaml += AsYamlItem(appender->toYamlString(), "  ");
    return AsYamlItem(yaml, "");
}

void Logger::dispatch(const detail::LogSite& site, detail::LogScratch& scratch) {
    const Logger& root = *RootLogger();
    const detail::LogLayout* loggerLayout = m_layout.load(std::memory_order_acquire);
    // A list only grows into room that it has, so the part that it holds now needs no lock.
    std::shared_ptr<const Appenders> list;
    std::span<const LogAppender::ptr> appenders;
    {
        const Spinlock::Lock lock(g_logSetupLock);
        list = m_appenders ? m_appenders : root.m_appenders;
        if (!list) return;
        appenders = *list;
        if (!m_appenders && !loggerLayout) loggerLayout = root.m_layout;
    }
    if (!loggerLayout) loggerLayout = &detail::LogLayout::Default();

    LogRecord record{site.level,
                     site.line,
                     site.file,
                     m_name,
                     detail::View(scratch.message),
                     GetThreadName(),
                     GetThreadId(),
                     GetFiberId(),
                     {std::time(nullptr), 0}};
    // The exact time costs a seventh of a line, and most patterns show whole seconds.
    const auto makeTimeExact = [&record] {
        if (record.time.tv_nsec == 0) clock_gettime(CLOCK_REALTIME, &record.time);
    };

    const detail::LogLayout* formattedBy = nullptr;
    LogEvent::ptr event;
    for (const auto& appender : appenders) {
        if (site.level < appender->getLevel()) continue;
        if (!appender->isBuiltIn()) {
            makeTimeExact();
            CallUserAppender(*appender, *this, record, event);
            record = event ? event->getRecord() : record;  // It may have changed threads.
            continue;
        }
        const detail::LogLayout* layout = appender->m_layout.load(std::memory_order_acquire);
        if (!layout) layout = loggerLayout;
        if (std::exchange(formattedBy, layout) != layout) {
            if (layout->needsExactTime()) makeTimeExact();
            scratch.line.clear();
            layout->format(scratch.line, record);
        }
        static_cast<BufferedLogAppender&>(*appender).write(detail::View(scratch.line));
    }
}

void detail::LogSite::emit(LogScratch& scratch) const noexcept {
    const ErrnoGuard keepErrno;
    try {
        logger.dispatch(*this, scratch);
    } catch (const std::bad_alloc&) {
        ReportLogTrouble("a line was lost: out of memory");
    }
    if (SYLAR_UNLIKELY(level >= LogLevel::FATAL)) {
        LogSink::ForEach([](LogSink& sink) { sink.flushPatiently(); });
    }
}

}  // namespace sylar
