#include "sylar/log/manager.h"

#include "sylar/base/errno_guard.h"
#include "sylar/log/appender.h"
#include "sylar/log/setup_lock.h"

namespace sylar {

LoggerManager::LoggerManager() : m_root(std::make_shared<Logger>("root")) {
    const ErrnoGuard keepErrno;
    m_root->addAppender(std::make_shared<StdoutLogAppender>());
    m_loggers.emplace(m_root->getName(), m_root);
}

const Logger::ptr& LoggerManager::getLogger(std::string_view name) {
    const Spinlock::Lock lock(detail::g_logSetupLock);
    if (const auto known = m_loggers.find(name); known != m_loggers.end()) return known->second;
    const Logger::ptr& logger =
        m_loggers.emplace(name, std::make_shared<Logger>(std::string(name))).first->second;
    logger->m_root = m_root.get();
    logger->refresh();
    m_root->m_followers.push_back(logger.get());
    return logger;
}

std::string LoggerManager::toYamlString() const {
    Spinlock::Lock lock(detail::g_logSetupLock);
    const auto loggers = m_loggers;
    lock.unlock();
    std::string yaml;
    for (const auto& [name, logger] : loggers) yaml += logger->toYamlString();
    return yaml;
}

LoggerManager* LoggerMgr::GetInstance() { return Singleton<LoggerManager>::GetInstance(); }

const Logger::ptr& RootLogger() { return LoggerMgr::GetInstance()->getRoot(); }

const Logger::ptr& SystemLogger() {
    static const Logger::ptr& logger = NamedLogger("system");
    return logger;
}

const Logger::ptr& NamedLogger(std::string_view name) {
    return LoggerMgr::GetInstance()->getLogger(name);
}

}  // namespace sylar
