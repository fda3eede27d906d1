// Logs to stdout, to the file named on the command line, and to an appender of its own.
#include <atomic>
#include <memory>
#include <string>

#include "sylar/log.h"

class ErrorCounter : public sylar::LogAppender {
public:
    ErrorCounter() { setLevel(sylar::LogLevel::ERROR); }
    void log(sylar::Logger::ptr, sylar::LogLevel::Level, sylar::LogEvent::ptr) override { ++count; }

    std::atomic<int> count{0};
};

const sylar::Logger::ptr g_logger = SYLAR_LOG_NAME("shop");

int main(int argc, char** argv) {
    const auto errors = std::make_shared<ErrorCounter>();
    SYLAR_LOG_ROOT()->addAppender(errors);
    if (argc > 1) {
        const auto file = std::make_shared<sylar::FileLogAppender>(argv[1]);
        file->setFormatter(std::make_shared<sylar::LogFormatter>("json"));
        SYLAR_LOG_ROOT()->addAppender(file);
    }

    const std::string item = "tea";
    SYLAR_LOG_INFO(g_logger) << "sold " << 3 << " of " << item;
    SYLAR_LOG_FMT_WARN(g_logger, "only %d of %s left", 2, item.c_str());
    SYLAR_LOG_PRINT_ERROR(g_logger, "no {} left", item);

    SYLAR_LOG_PRINT_INFO(g_logger, "errors so far: {}", errors->count.load());
}
