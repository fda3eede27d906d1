// Calls that act on every stdout, stderr and file appender. Any fiber or thread may make them.
#pragma once

#include <cstdint>

#include "sylar/base/deadline.h"

namespace sylar {

/// Parks until every line logged so far has been handed to the kernel. False if `deadline` came
/// first. `exit`, `fork`, FATAL lines and crashes flush by themselves.
bool FlushLogs(Deadline deadline = Deadline::Never()) noexcept;

/// Opens every log file anew, as after a rotation. Lines logged later go to the new files. It
/// blocks the thread for the opening, and reports a failure on stderr.
void ReopenLogFiles();

/// How many lines all appenders have lost, to full buffers or to failed writes. Never parks.
uint64_t DroppedLogLines() noexcept;

/// Switches every `StdoutLogAppender`, present or future, off or on. Never parks.
void SetStdoutLogging(bool enabled);

}  // namespace sylar
