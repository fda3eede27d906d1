// Internal. The descriptor behind a sink. One thread uses it at a time, and its calls block.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace sylar::detail {

/// Tells stderr, in one write, about trouble with the log itself.
void ReportLogTrouble(std::string_view what) noexcept;

/// `path` counted from the working directory, without `.` or doubled slashes.
std::string AbsoluteLogPath(const std::string& path);

/// The errno that opening `path` for appending would give, or 0. Creates nothing.
int CheckLogPath(const std::string& path);

/// Whole lines in the ring buffer, which may wrap around its end.
struct LogBytes {
    std::string_view first;
    std::string_view second;

    size_t size() const noexcept { return first.size() + second.size(); }
    LogBytes prefix(size_t count) const noexcept;
    void skip(size_t count) noexcept;
};

class LogOutput {
public:
    /// Borrows stdout or stderr.
    explicit LogOutput(int stream) noexcept;

    /// Opens a file. A named pipe without a reader fails with ENXIO, unless `awaitReader`.
    LogOutput(const std::string& path, bool awaitReader);

    LogOutput(const LogOutput&) = delete;
    LogOutput& operator=(const LogOutput&) = delete;
    ~LogOutput();

    /// The errno of the failed open or of the last write, or 0.
    int error() const noexcept { return m_error; }

    /// False too if the program has closed the descriptor, as daemons do with all of theirs.
    bool isOpen() const noexcept;

    /// Whether `path` still names the open file.
    bool isAt(const std::string& path) const noexcept;

    /// Writes some of `bytes`, ending at a line break where it can, and returns how many. After
    /// a failure it returns 0.
    size_t writeSome(LogBytes bytes) noexcept;

private:
    size_t writeOnce(LogBytes bytes) noexcept;

    int m_fd;
    bool m_owned;
    int m_error = 0;
    bool m_midLine = false;
    struct stat m_identity {};
};

}  // namespace sylar::detail
