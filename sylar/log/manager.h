#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "sylar/base/singleton.h"
#include "sylar/log/logger.h"

namespace sylar {

/// Knows every named logger. Any thread may call it, and it never parks.
class LoggerManager {
public:
    /// Makes the logger on first use. It is never destroyed.
    const Logger::ptr& getLogger(std::string_view name);
    const Logger::ptr& getRoot() const noexcept { return m_root; }

    /// The present settings of all loggers, as a value for the `logs` key.
    std::string toYamlString() const;

private:
    friend class Singleton<LoggerManager>;
    LoggerManager();

    const Logger::ptr m_root;
    std::map<std::string, Logger::ptr, std::less<>> m_loggers;  // Guarded by g_logSetupLock.
};

/// The one of the process, for every module too, whatever symbols that hides.
struct LoggerMgr {
    static LoggerManager* GetInstance();
};

}  // namespace sylar
