// The `logs` setting, which sets up loggers from YAML. docs/log.md describes its keys.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace sylar {

class LogAppender;

/// Makes an appender from the `args` map of its entry. An exception from it is logged, and the
/// logger goes without that appender.
using LogAppenderFactory =
    std::function<std::shared_ptr<LogAppender>(const std::map<std::string, std::string>& args)>;

/// Lets later loads name an appender of your own as `type`. Any thread may call it, and it never
/// parks.
void RegisterLogAppenderType(const std::string& type, LogAppenderFactory factory);

namespace detail {
void RegisterLogsSetting();
}

}  // namespace sylar
