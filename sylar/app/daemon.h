// Running in the background under a supervisor, for programs that are no Application.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <string>

namespace sylar {

/// This process and its supervisor. It is filled in at the start, and then any thread may read it.
/// Times are seconds since 1970.
struct ProcessInfo {
    /// Zero without a supervisor.
    pid_t parent_id = 0;
    uint64_t parent_start_time = 0;
    pid_t main_id = getpid();
    uint64_t main_start_time = std::time(nullptr);
    /// How often the supervisor has started a child in place of one that failed.
    uint32_t restart_count = 0;

    std::string toString() const;
};

/// The one of the process, for every module too, whatever symbols that hides.
struct ProcessInfoMgr {
    static ProcessInfo* GetInstance();
};

/// Without `daemon`, returns `body(argc, argv)`.
///
/// With it, `body` runs in the child of a supervisor in the background, and its result is that
/// child's exit status. Its standard streams are /dev/null, so give the log a file. A child that
/// crashes or exits with any status but 0 is restarted, with back-off. The supervisor passes on
/// SIGHUP, SIGQUIT, SIGUSR1 and SIGUSR2, and on SIGTERM or SIGINT ends the child with SIGTERM. The
/// call itself returns 0 once the child exists, or 1 after logging why there is none. It forks, so
/// call it before starting any thread or scheduler.
int start_daemon(int argc, char** argv, const std::function<int(int, char**)>& body, bool daemon);

}  // namespace sylar
