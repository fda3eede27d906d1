#include "sylar/config/log_config.h"

#include <algorithm>
#include <set>
#include <system_error>

#include "sylar/base/exception_text.h"
#include "sylar/base/singleton.h"
#include "sylar/base/text.h"
#include "sylar/config/config.h"
#include "sylar/config/named_factories.h"
#include "sylar/log/appender.h"
#include "sylar/log/logger.h"
#include "sylar/log/output.h"

namespace sylar {

template <>
struct ConfigCodec<LogLevel::Level> {
    static LogLevel::Level Decode(const ConfigReader& reader) {
        const LogLevel::Level level = LogLevel::FromString(Trim(reader.text()));
        if (level == LogLevel::UNKNOWN) reader.expected("debug, info, warn, error, fatal or off");
        return level;
    }
    static ConfigNode Encode(LogLevel::Level level) {
        if (level == LogLevel::UNKNOWN) return {};
        return ConfigNode::Scalar(ToLower(LogLevel::ToString(level)));
    }
};

static ConfigChoices<LogOverflow> ConfigNames(LogOverflow) {
    return {{"wait", LogOverflow::wait}, {"drop", LogOverflow::drop}};
}

namespace {

constexpr std::string_view kFileAppender = "FileLogAppender";
constexpr std::string_view kStdoutAppender = "StdoutLogAppender";
constexpr std::string_view kStderrAppender = "StderrLogAppender";

using UserAppenderTypes = detail::NamedFactories<LogAppenderFactory>;

UserAppenderTypes& UserAppenders() { return *Singleton<UserAppenderTypes>::GetInstance(); }

using PatternSetting = std::optional<std::string>;

LogFormatter::ptr MakeFormatter(const PatternSetting& pattern) {
    return pattern && !pattern->empty() ? std::make_shared<LogFormatter>(*pattern) : nullptr;
}

std::string CheckPattern(const PatternSetting& pattern) {
    try {
        MakeFormatter(pattern);
        return {};
    } catch (const std::invalid_argument& error) {
        return error.what();
    }
}

std::string CheckLogFile(const std::string& path) {
    if (path.empty()) return "it needs a value";
    const int error = detail::CheckLogPath(path);
    if (error == 0) return {};
    return fmt::format("cannot write to {}: {}", path, std::generic_category().message(error));
}

struct AppenderSetting {
    std::string type;
    std::string file;
    LogLevel::Level level = LogLevel::UNKNOWN;
    PatternSetting formatter;
    LogBuffering buffering;
    std::map<std::string, std::string> args;

    bool is(std::string_view name) const { return EqualsIgnoreCase(type, name); }

    void describe(ConfigFields& fields) {
        fields.required("type", type);
        if (is(kFileAppender)) fields.required("file", file, {.validate = CheckLogFile});
        fields.optional("level", level);
        fields.optional("formatter", formatter, {.validate = CheckPattern});
        if (is(kFileAppender) || is(kStdoutAppender) || is(kStderrAppender)) {
            fields.optional("overflow", buffering.overflow);
            fields.optional("buffer_size", buffering.size, {.min = 4096, .max = 1 << 30});
        } else if (UserAppenders().find(type)) {
            fields.optional("args", args, {.secret = true});
        } else {
            fields.reject("type", fmt::format("\"{}\" is not {}, {}, {} or a registered type", type,
                                              kStdoutAppender, kStderrAppender, kFileAppender));
        }
    }

    LogAppender::ptr make() const {
        if (is(kFileAppender)) return std::make_shared<FileLogAppender>(file, buffering);
        if (is(kStdoutAppender)) return std::make_shared<StdoutLogAppender>(buffering);
        if (is(kStderrAppender)) return std::make_shared<StderrLogAppender>(buffering);
        return UserAppenders().find(type)(args);
    }

    bool operator==(const AppenderSetting&) const = default;
};

struct LoggerSetting {
    std::string name;
    LogLevel::Level level = LogLevel::UNKNOWN;
    PatternSetting formatter;
    std::vector<AppenderSetting> appenders;

    void describe(ConfigFields& fields) {
        fields.required("name", name);
        // Other names are the program's own, and may differ by case.
        if (const std::string lower = ToLower(name); lower == "root" || lower == "system") {
            name = lower;
        }
        fields.optional("level", level);
        fields.optional("formatter", formatter, {.validate = CheckPattern});
        fields.optional("appenders", appenders);
    }

    bool operator==(const LoggerSetting&) const = default;
};

using LoggerSettings = std::vector<LoggerSetting>;

std::string CheckLoggerNames(const LoggerSettings& loggers) {
    std::set<std::string_view> names;
    for (const LoggerSetting& logger : loggers) {
        if (!names.insert(logger.name).second) {
            return fmt::format("the logger \"{}\" is listed twice", logger.name);
        }
    }
    return {};
}

Logger::Appenders MakeAppenders(const LoggerSetting& logger) {
    Logger::Appenders appenders;
    for (const AppenderSetting& setting : logger.appenders) {
        try {
            LogAppender::ptr appender = setting.make();
            if (!appender) continue;
            if (setting.level != LogLevel::UNKNOWN) appender->setLevel(setting.level);
            if (auto formatter = MakeFormatter(setting.formatter)) {
                appender->setFormatter(formatter);
            }
            appenders.push_back(std::move(appender));
        } catch (...) {
            SYLAR_LOG_PRINT_ERROR(SystemLogger(), "cannot make a {} for the logger {}: {}",
                                  setting.type, logger.name, detail::DescribeException());
        }
    }
    if (appenders.empty() && logger.name == "root") {
        appenders.push_back(std::make_shared<StdoutLogAppender>());
    }
    return appenders;
}

// Touches only what differs, so that whatever the program has set for itself stays.
void ApplyLogger(const LoggerSetting& old, const LoggerSetting& now) {
    const Logger::ptr& logger = NamedLogger(now.name);
    if (now.level != old.level) logger->setLevel(now.level);
    if (now.formatter != old.formatter) logger->setFormatter(MakeFormatter(now.formatter));
    if (now.appenders != old.appenders) logger->setAppenders(MakeAppenders(now));
}

void ApplyLoggers(const LoggerSettings& old, const LoggerSettings& now) {
    std::map<std::string, std::pair<LoggerSetting, LoggerSetting>> changes;
    for (const LoggerSetting& logger : old) changes[logger.name].first = logger;
    for (const LoggerSetting& logger : now) changes[logger.name].second = logger;
    for (auto& [name, change] : changes) {
        change.second.name = name;
        ApplyLogger(change.first, change.second);
    }
}

}  // namespace

void RegisterLogAppenderType(const std::string& type, LogAppenderFactory factory) {
    UserAppenders().add(type, std::move(factory));
}

void detail::RegisterLogsSetting() {
    [[maybe_unused]] static const uint64_t listener =
        Config::Lookup("logs", LoggerSettings(), "loggers, with their levels and appenders",
                       {.validate = CheckLoggerNames})
            ->addListener(ApplyLoggers);
}

}  // namespace sylar
