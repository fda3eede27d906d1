#include "sylar/app/detach.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstdio>

#include "sylar/app/notice.h"
#include "sylar/app/os_error.h"
#include "sylar/app/pid_file.h"
#include "sylar/base/singleton.h"
#include "sylar/io/calls.h"
#include "sylar/log/control.h"
#include "sylar/log/logger.h"

namespace sylar::detail {
namespace {

struct StandardErrorFile {
    std::string path;  // For one thread at a time.
};

void LeaveTerminal() {
    setsid();
    const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    if (!nothing) ThrowErrno("open /dev/null");
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(nothing.get(), stream);
    SetStdoutLogging(false);
}

[[noreturn]] void BeDetached(const std::function<int(const StartedCallback&)>& body,
                             UniqueFd launcher) {
    int status = 1;
    try {
        LeaveTerminal();
        status = body([&](const std::string& text) {
            SendNotice(launcher.get(), std::string(notice::kStatus) + text);
            launcher.reset();
        });
    } catch (const std::exception& error) {
        SendNotice(launcher.get(), std::string(notice::kFailure) + error.what());
    }
    // Static destructors would run the code of modules that may have been overwritten since.
    FlushLogs(std::chrono::seconds(1));
    _exit(status);
}

}  // namespace

std::string RunDetached(const std::function<int(const StartedCallback&)>& body) {
    auto [ours, theirs] = MakeNoticeChannel();
    std::fflush(nullptr);
    const pid_t pid = fork();
    if (pid < 0) ThrowErrno("fork");
    if (pid == 0) {
        ours.reset();
        BeDetached(body, std::move(theirs));
    }
    theirs.reset();

    std::optional<Notice> answer;
    do {
        io::Wait(ours.get(), POLLIN);
        answer = ReceiveNotice(ours.get());
    } while (!answer && errno == EAGAIN);
    if (answer && answer->text.starts_with(notice::kStatus)) {
        return answer->text.substr(notice::kStatus.size());
    }
    // So that the pid file is free for the next attempt.
    waitpid(pid, nullptr, 0);
    throw std::runtime_error(answer ? answer->text.substr(notice::kFailure.size())
                                    : "the daemon ended before it was ready");
}

void RedirectStandardError(const std::string& path) {
    dup2(CreateWorkFile(path, O_WRONLY | O_APPEND).get(), STDERR_FILENO);
    Singleton<StandardErrorFile>::GetInstance()->path = path;
}

void ReopenOutputs() {
    ReopenLogFiles();
    const std::string path = Singleton<StandardErrorFile>::GetInstance()->path;
    try {
        if (!path.empty()) RedirectStandardError(path);
    } catch (const std::system_error& error) {
        SYLAR_LOG_ERROR(SystemLogger()) << error.what();
    }
}

}  // namespace sylar::detail
