#include "sylar/log/control.h"

#include <unistd.h>

#include "sylar/log/sink.h"

namespace sylar {

using detail::LogSink;

bool FlushLogs(Deadline deadline) noexcept {
    bool flushed = true;
    LogSink::ForEach([&](LogSink& sink) { flushed = sink.flush(deadline) && flushed; });
    return flushed;
}

void ReopenLogFiles() {
    LogSink::ForEach([](LogSink& sink) { sink.reopen(); });
}

uint64_t DroppedLogLines() noexcept {
    uint64_t lines = 0;
    LogSink::ForEach([&](const LogSink& sink) { lines += sink.droppedLines(); });
    return lines;
}

void SetStdoutLogging(bool enabled) { LogSink::OfStream(STDOUT_FILENO).setMuted(!enabled); }

}  // namespace sylar
