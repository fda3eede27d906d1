#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "sylar/scheduler/offload.h"
#include "tests/support/catch.h"

namespace sylar::test {
namespace {

/// The signal that ends `child` once it is told to stop, or 0 if it sleeps on to its end.
int SignalThatStops(pid_t child) {
    int status = 0;
    REQUIRE(child > 0);
    kill(child, SIGTERM);
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST_CASE("a process that an offloaded job starts can be stopped", "[hook]") {
    char program[] = "/bin/sleep";
    char seconds[] = "20";
    char* const command[] = {program, seconds, nullptr};
    const bool forks = GENERATE(false, true);
    sigset_t maskAfterwards;
    const pid_t child = OffloadBorrowing([&] {
        pid_t started = 0;
        if (!forks) {
            posix_spawn(&started, program, nullptr, nullptr, command, environ);
        } else if (started = fork(); started == 0) {
            _exit(execv(program, command));
        }
        pthread_sigmask(SIG_BLOCK, nullptr, &maskAfterwards);
        return started;
    });
    CHECK(SignalThatStops(child) == SIGTERM);
    CHECK(sigismember(&maskAfterwards, SIGTERM));
}

}  // namespace
}  // namespace sylar::test
