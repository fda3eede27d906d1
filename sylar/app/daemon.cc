#include "sylar/app/daemon.h"

#include <fmt/format.h>

#include "sylar/app/detach.h"
#include "sylar/app/notice.h"
#include "sylar/base/singleton.h"
#include "sylar/base/wall_clock.h"
#include "sylar/log/logger.h"

namespace sylar {

ProcessInfo* ProcessInfoMgr::GetInstance() { return Singleton<ProcessInfo>::GetInstance(); }

std::string ProcessInfo::toString() const {
    const auto time = [](uint64_t seconds) { return Time2Str(static_cast<time_t>(seconds)); };
    std::string own = fmt::format("process {}, started {}", main_id, time(main_start_time));
    if (parent_id == 0) return own;
    return fmt::format("{}; supervisor {}, started {}; restarts: {}", own, parent_id,
                       time(parent_start_time), restart_count);
}

int start_daemon(int argc, char** argv, const std::function<int(int, char**)>& body, bool daemon) {
    using namespace detail;
    const auto run = [&] {
        ProcessInfo& info = *ProcessInfoMgr::GetInstance();
        info.main_id = getpid();
        info.main_start_time = std::time(nullptr);
        return body(argc, argv);
    };
    if (!daemon) return run();

    const ChildBody child = [&](int channel, const std::vector<SharedListener>&) {
        SendNotice(channel, fmt::format("{}{}", notice::kReady, notice::kStatus));
        return run();
    };
    try {
        RunDetached([&](const StartedCallback& onStarted) {
            return Supervisor({.body = child, .onStarted = onStarted}, {}).run();
        });
        return 0;
    } catch (const std::exception& error) {
        SYLAR_LOG_ERROR(SystemLogger()) << "cannot start the daemon: " << error.what();
        return 1;
    }
}

}  // namespace sylar
