// Internal. Descriptors 0, 1 and 2 of a service. One thread at a time may call these.
#pragma once

#include <string>

namespace sylar::detail {

/// Puts /dev/null on those that are closed. Otherwise a socket or the pid file could get one of
/// their numbers, and the log with it.
void OpenMissingStandardStreams();

/// Puts /dev/null on all three, and silences the log on stdout. Throws `std::system_error`.
void DiscardStandardStreams();

/// Appends standard error to the file at `path` from now on. Throws `std::system_error`.
void SetErrorFile(const std::string& path);

/// Whether the root logger has no appenders but those on stdout.
bool LogsOnlyToStdout();

/// While that is so, sends stdout and its log to the error file too, if there is one. Call it when
/// the appenders may have changed.
void RouteStdoutLog();

/// Opens the error file and all log files anew, as after a rotation.
void ReopenOutputs();

}  // namespace sylar::detail
