#include "sylar/log.h"
#include "tests/support/catch.h"
using namespace sylar;
TEST_CASE("a logger without appenders follows root's level", "[log]") {
    const Logger::ptr logger = SYLAR_LOG_NAME("follower");
    SYLAR_LOG_INFO(logger) << "a " << 1 << ' ' << 2.5 << std::string("x") << std::hex << 255
                           << true;
    if (logger)
        SYLAR_LOG_FMT_INFO(logger, "b %d", 2);
    else
        SYLAR_LOG_FMT_WARN(logger, "c");
    if (logger) SYLAR_LOG_PRINT_FATAL(SystemLogger(), "c {}", 3);
    SYLAR_LOG_ROOT()->setLevel(LogLevel::WARN);
    CHECK(logger->getLevel() == LogLevel::WARN);
    SYLAR_LOG_ROOT()->setLevel(LogLevel::UNKNOWN);
}
