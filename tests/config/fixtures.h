// Settings are never unregistered, so each test has keys of its own.
#pragma once

#include <string>
#include <vector>

#include "sylar/config/config.h"
#include "sylar/log/appender.h"
#include "sylar/log/logger.h"
#include "tests/support/catch.h"

namespace sylar::test {

using Strings = std::vector<std::string>;

/// Takes the library's log lines for its scope.
class SystemLines {
public:
    SystemLines() { SystemLogger()->addAppender(m_appender); }
    ~SystemLines() { SystemLogger()->delAppender(m_appender); }

    const std::string& text() const { return m_appender->text; }

private:
    struct Appender : LogAppender {
        void log(Logger::ptr, LogLevel::Level, LogEvent::ptr event) override {
            text += event->getContent() + '\n';
        }
        std::string text;
    };
    std::shared_ptr<Appender> m_appender = std::make_shared<Appender>();
};

/// Loads `yaml` as the file "t.yml", keeping the log quiet.
inline ConfigReport Load(const std::string& yaml) {
    const SystemLines quiet;
    return Config::LoadFromString(yaml, "t.yml");
}

/// The first error of loading `yaml`, or "".
inline std::string ErrorOf(const std::string& yaml) {
    const ConfigReport report = Load(yaml);
    return report ? "" : report.errors.front();
}

template <class T>
T Read(const std::string& yaml) {
    return LexicalCast<std::string, T>()(yaml);
}

template <class T>
std::string Written(const T& value) {
    return LexicalCast<T, std::string>()(value);
}

}  // namespace sylar::test
