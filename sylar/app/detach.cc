#include "sylar/app/detach.h"

#include <sys/wait.h>

#include <cstdio>

#include "sylar/app/notice.h"
#include "sylar/app/os_error.h"
#include "sylar/app/standard_streams.h"
#include "sylar/io/calls.h"
#include "sylar/log/control.h"

namespace sylar::detail {
namespace {

[[noreturn]] void BeDetached(const std::function<int(const StartedCallback&)>& body,
                             UniqueFd launcher) {
    int status = 1;
    try {
        setsid();
        DiscardStandardStreams();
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
    OpenMissingStandardStreams();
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

}  // namespace sylar::detail
