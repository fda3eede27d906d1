#include "sylar/log/process_watch.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <exception>

#include "sylar/base/assertion.h"
#include "sylar/log/setup_lock.h"
#include "sylar/log/sink.h"

namespace sylar::detail {
namespace {

// How long a crash or a fork waits for a destination that is stuck.
constexpr std::chrono::seconds kUrgentFlushLimit{2};

std::atomic<bool> g_logsAreExiting{false};
std::atomic<bool> g_crashFlushFailed{false};
std::atomic<std::terminate_handler> g_earlierTerminate{nullptr};

bool FlushUrgently() noexcept {
    const Deadline deadline(kUrgentFlushLimit);
    LogSink::ForEach([](LogSink& sink) { sink.wakeWriter(); });
    LogSink::ForEach([&](LogSink& sink) { sink.flushWithoutLocks(deadline); });
    return !deadline.expired();
}

// One crash may come by here twice, as an assertion and then as SIGABRT.
void FlushAtCrash() noexcept {
    if (!g_crashFlushFailed) g_crashFlushFailed = !FlushUrgently();
}

void FlushAtTerminate() {
    FlushAtCrash();
    if (const std::terminate_handler earlier = g_earlierTerminate) earlier();
    std::abort();
}

void FlushAtCrashSignal(int number) {
    const ThreadBlockingScope unhooked;
    FlushAtCrash();
    std::signal(number, SIG_DFL);
    std::raise(number);  // Delivered when the handler returns, so the core shows the fault.
}

// The last lines before a crash are the ones that explain it. A handler of the program's own stays.
void CatchCrashSignals() {
    struct sigaction action {};
    action.sa_handler = FlushAtCrashSignal;
    action.sa_flags = SA_ONSTACK;
    for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}) {
        struct sigaction present {};
        sigaction(number, nullptr, &present);
        if (present.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
    }
}

void FlushAtExit() {
    g_logsAreExiting = true;
    LogSink::ForEach([](LogSink& sink) { sink.flushForExit(); });
}

// The parent of a daemon leaves through `_exit`, so its lines must be out before the fork.
void PrepareLogsForFork() {
    FlushUrgently();
    g_logSetupLock.lock();
    LogSink::ForEach([](LogSink& sink) { sink.prepareFork(); });
}

template <void (LogSink::*Resume)() noexcept>
void ResumeLogsAfterFork() {
    LogSink::ForEach([](LogSink& sink) { (sink.*Resume)(); });
    g_logSetupLock.unlock();
}

}  // namespace

bool WatchProcessForLogs() {
    [[maybe_unused]] static const bool watching = [] {
        SetDyingFlush(FlushAtCrash);
        CatchCrashSignals();
        g_earlierTerminate = std::set_terminate(FlushAtTerminate);
        std::atexit(FlushAtExit);
        return pthread_atfork(PrepareLogsForFork, ResumeLogsAfterFork<&LogSink::resumeInParent>,
                              ResumeLogsAfterFork<&LogSink::resetInChild>) == 0;
    }();
    return g_logsAreExiting;
}

}  // namespace sylar::detail
