#include "sylar/log/control.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "sylar/base/assertion.h"
#include "sylar/log/setup_lock.h"
#include "sylar/log/sink.h"

namespace sylar {
namespace {

using detail::LogSink;

// How long a crash or a fork waits for a destination that is stuck.
constexpr std::chrono::seconds kUrgentFlushLimit{2};

std::atomic<bool> g_logsAreExiting{false};
std::atomic<std::terminate_handler> g_earlierTerminate{nullptr};

template <class Action>
void ForEachSink(Action action) {
    for (LogSink* sink = LogSink::First(); sink; sink = sink->next()) action(*sink);
}

void FlushUrgently() noexcept {
    const Deadline deadline(kUrgentFlushLimit);
    ForEachSink([](LogSink& sink) { sink.wakeWriter(); });
    ForEachSink([&](LogSink& sink) { sink.flushWithoutLocks(deadline); });
}

void FlushAtTerminate() {
    FlushUrgently();
    if (const std::terminate_handler earlier = g_earlierTerminate) earlier();
    std::abort();
}

void FlushAtExit() {
    g_logsAreExiting = true;
    ForEachSink([](LogSink& sink) { sink.flushForExit(); });
}

// The parent of a daemon leaves through `_exit`, so its lines must be out before the fork.
void PrepareLogsForFork() {
    FlushUrgently();
    detail::g_logSetupLock.lock();
    ForEachSink([](LogSink& sink) { sink.prepareFork(); });
}

template <void (LogSink::*Resume)() noexcept>
void ResumeLogsAfterFork() {
    ForEachSink([](LogSink& sink) { (sink.*Resume)(); });
    detail::g_logSetupLock.unlock();
}

}  // namespace

bool detail::WatchProcessForLogs() {
    [[maybe_unused]] static const bool watching = [] {
        SetDyingFlush(FlushUrgently);
        g_earlierTerminate = std::set_terminate(FlushAtTerminate);
        std::atexit(FlushAtExit);
        return pthread_atfork(PrepareLogsForFork, ResumeLogsAfterFork<&LogSink::resumeInParent>,
                              ResumeLogsAfterFork<&LogSink::resetInChild>) == 0;
    }();
    return g_logsAreExiting;
}

bool FlushLogs(Deadline deadline) noexcept {
    bool flushed = true;
    ForEachSink([&](LogSink& sink) { flushed = sink.flush(deadline) && flushed; });
    return flushed;
}

void ReopenLogFiles() {
    ForEachSink([](LogSink& sink) { sink.reopen(); });
}

uint64_t DroppedLogLines() noexcept {
    uint64_t lines = 0;
    ForEachSink([&](const LogSink& sink) { lines += sink.droppedLines(); });
    return lines;
}

void SetStdoutLogging(bool enabled) { LogSink::OfStream(STDOUT_FILENO).setMuted(!enabled); }

}  // namespace sylar
