// Lives and dies in the way that its first argument names, for tests/log/process_test.cc. The
// second is the log file.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "sylar/log.h"
#include "sylar/macro.h"

namespace {

using namespace sylar;

int g_next = 0;

void LogLines(int count) {
    while (count-- > 0) SYLAR_LOG_INFO(SYLAR_LOG_NAME("file")) << "line " << g_next++;
}

// Set before the log is first used.
[[maybe_unused]] const bool g_handlesCrash =
    !std::getenv("CRASH") && std::signal(SIGILL, [](int) { _exit(7); }) != SIG_ERR;

// It is made before the log is first used, so it is destroyed after the flush at exit.
struct LogsLast {
    ~LogsLast() { SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "static destructor"; }
} g_logsLast;

struct LogsFirst {
    LogsFirst() { SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << "static constructor"; }
} g_logsFirst;

void Daemonise() {
    LogLines(1000);
    if (const pid_t child = fork(); child > 0) {
        waitpid(child, nullptr, 0);
        _exit(0);
    }
    for (int fd = 3; fd < 64; ++fd) close(fd);
    for (int fd = 3; fd < 64; ++fd) dup(STDERR_FILENO) == fd ? void() : _exit(1);
    LogLines(1000);
}

void ForkUnderLoad() {
    const std::jthread load([] { LogLines(50'000); });
    for (int i = 0; i < 20; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            SYLAR_LOG_FATAL(SYLAR_LOG_NAME("file")) << "child";
            _exit(0);
        }
        waitpid(child, nullptr, 0);
    }
}

void FillTheDisk() {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{1000, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    LogLines(200);
    FlushLogs();
    setrlimit(RLIMIT_FSIZE, &limit);
    LogLines(1);
}

void FloodAStuckPipe() {
    int ends[2];
    SYLAR_ASSERT(pipe(ends) == 0);
    FlushLogs();
    dup2(ends[1], STDOUT_FILENO);
    SYLAR_LOG_ROOT()->setAppenders(
        {std::make_shared<StdoutLogAppender>(LogBuffering{LogOverflow::drop, 256 * 1024})});
    for (int i = 0; i < 50'000; ++i) SYLAR_LOG_INFO(SYLAR_LOG_ROOT()) << i;
}

void AwaitASignal() {
    LogLines(1000);
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    // The writers exist already. One that left the signal unblocked would die of it.
    pthread_sigmask(SIG_BLOCK, &usr1, nullptr);
    SYLAR_LOG_FATAL(SYLAR_LOG_ROOT()) << "waiting";
    int taken = 0;
    while (sigpending(&usr1) == 0 && !sigismember(&usr1, SIGUSR1)) usleep(1000);
    sigwait(&usr1, &taken);
}

const std::map<std::string, void (*)()> kScenarios = {
    {"return", [] { LogLines(1000); }},
    {"assert", [] { LogLines(1000), SYLAR_ASSERT(g_next == 0); }},
    {"terminate", [] { LogLines(1000), throw std::runtime_error("uncaught"); }},
    {"fatal",
     [] {
         LogLines(999);
         SYLAR_LOG_FATAL(SYLAR_LOG_NAME("file")) << "line 999";
         _exit(0);
     }},
    {"crash", [] { FlushLogs(), LogLines(1000), std::raise(std::atoi(std::getenv("CRASH"))); }},
    {"handled", [] { std::raise(SIGILL); }},
    {"quiet", [] { FlushLogs(), SetStdoutLogging(false), LogLines(1000); }},
    {"daemon", Daemonise},
    {"forks", ForkUnderLoad},
    {"full", FillTheDisk},
    {"stuck", FloodAStuckPipe},
    {"signal", AwaitASignal},
};

}  // namespace

int main(int, char** argv) {
    SYLAR_LOG_NAME("file")->setFormatter("%m%n");
    SYLAR_LOG_NAME("file")->addAppender(std::make_shared<FileLogAppender>(argv[2]));
    kScenarios.at(argv[1])();
}
