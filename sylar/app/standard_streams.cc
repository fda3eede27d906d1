#include "sylar/app/standard_streams.h"

#include <fcntl.h>

#include <algorithm>

#include "sylar/app/os_error.h"
#include "sylar/app/work_file.h"
#include "sylar/base/singleton.h"
#include "sylar/log/appender.h"
#include "sylar/log/control.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

struct ErrorFile {
    static ErrorFile& Get() { return *Singleton<ErrorFile>::GetInstance(); }

    std::string path;
};

}  // namespace

void OpenMissingStandardStreams() {
    UniqueFd spare(open("/dev/null", O_RDWR));
    while (spare && spare.get() <= STDERR_FILENO) {
        spare.release();
        spare.reset(open("/dev/null", O_RDWR));
    }
}

void DiscardStandardStreams() {
    const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    if (!nothing) ThrowErrno("open /dev/null");
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        dup2(nothing.get(), stream);
    }
    SetStdoutLogging(false);
}

void SetErrorFile(const std::string& path) {
    dup2(CreateWorkFile(path, O_WRONLY | O_APPEND).get(), STDERR_FILENO);
    ErrorFile::Get().path = path;
    RouteStdoutLog();
}

bool LogsOnlyToStdout() {
    return std::ranges::all_of(RootLogger()->getAppenders(), [](const LogAppender::ptr& appender) {
        return dynamic_cast<const StdoutLogAppender*>(appender.get()) != nullptr;
    });
}

void RouteStdoutLog() {
    if (ErrorFile::Get().path.empty()) return;
    const bool needed = LogsOnlyToStdout();
    if (needed) dup2(STDERR_FILENO, STDOUT_FILENO);
    SetStdoutLogging(needed);
}

void ReopenOutputs() {
    ReopenLogFiles();
    const std::string path = ErrorFile::Get().path;
    try {
        if (!path.empty()) SetErrorFile(path);
    } catch (const std::system_error& error) {
        SYLAR_LOG_ERROR(SystemLogger()) << error.what();
    }
}

}  // namespace sylar::detail
