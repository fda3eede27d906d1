#include "sylar/log/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <utility>

#include "sylar/base/errno_guard.h"
#include "sylar/base/identity.h"

namespace sylar::detail {
namespace {

iovec ToIovec(std::string_view text) { return {const_cast<char*>(text.data()), text.size()}; }

bool IsSameFile(const struct stat& a, const struct stat& b) {
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// A pipe keeps a write in one piece, among those of other writers, only up to PIPE_BUF bytes.
LogBytes AtomicPrefix(LogBytes bytes) {
    if (bytes.size() <= PIPE_BUF) return bytes;
    const LogBytes most = bytes.prefix(PIPE_BUF);
    if (const size_t end = most.second.rfind('\n'); end != std::string_view::npos) {
        return most.prefix(most.first.size() + end + 1);
    }
    const size_t end = most.first.rfind('\n');
    return end == std::string_view::npos ? most : most.prefix(end + 1);
}

}  // namespace

void ReportLogTrouble(std::string_view what) noexcept {
    const ErrnoGuard keepErrno;
    const ThreadBlockingScope unhooked;
    const iovec parts[] = {ToIovec("sylar log: "), ToIovec(what), ToIovec("\n")};
    [[maybe_unused]] const ssize_t nowhereLeftToReport = writev(STDERR_FILENO, parts, 3);
}

std::string AbsoluteLogPath(const std::string& path) {
    std::error_code error;
    std::filesystem::path clean;
    for (const auto& part : std::filesystem::absolute(path, error)) {
        if (part != ".") clean /= part;
    }
    return error ? path : clean.string();
}

int CheckLogPath(const std::string& path) {
    std::filesystem::path existing = AbsoluteLogPath(path);
    if (!existing.has_filename()) return EISDIR;
    struct stat status {};
    if (stat(existing.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return EISDIR;
    while (faccessat(AT_FDCWD, existing.c_str(), W_OK, AT_EACCESS) != 0) {
        if (errno != ENOENT || !existing.has_relative_path()) return errno;
        existing = existing.parent_path();
    }
    return 0;
}

LogBytes LogBytes::prefix(size_t count) const noexcept {
    if (count <= first.size()) return {first.substr(0, count), {}};
    return {first, second.substr(0, count - first.size())};
}

void LogBytes::skip(size_t count) noexcept {
    if (count >= first.size()) {
        count -= first.size();
        first = std::exchange(second, {});
    }
    first.remove_prefix(count);
}

LogOutput::LogOutput(int stream) noexcept : m_fd(stream), m_owned(false) {
    fstat(m_fd, &m_identity);
}

LogOutput::LogOutput(const std::string& path, bool awaitReader) : m_owned(true) {
    std::error_code openSaysWhy;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), openSaysWhy);
    constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
    m_fd = open(path.c_str(), kFlags | (awaitReader ? 0 : O_NONBLOCK), 0644);
    if (m_fd < 0 || fstat(m_fd, &m_identity) != 0) m_error = errno;
}

LogOutput::~LogOutput() {
    if (m_owned && isOpen()) close(m_fd);
}

bool LogOutput::isOpen() const noexcept {
    struct stat now {};
    return fstat(m_fd, &now) == 0 && IsSameFile(now, m_identity);
}

bool LogOutput::isAt(const std::string& path) const noexcept {
    struct stat named {};
    return stat(path.c_str(), &named) == 0 && IsSameFile(named, m_identity);
}

size_t LogOutput::writeSome(LogBytes bytes) noexcept {
    if (m_fd < 0) return 0;
    // A failure cut a line short. End it, or it would swallow the next one.
    if (m_error != 0 && m_midLine && writeOnce({"\n", {}}) == 0) return 0;
    return writeOnce(S_ISREG(m_identity.st_mode) ? bytes : AtomicPrefix(bytes));
}

size_t LogOutput::writeOnce(LogBytes bytes) noexcept {
    const iovec parts[] = {ToIovec(bytes.first), ToIovec(bytes.second)};
    for (;;) {
        const ssize_t written = writev(m_fd, parts, 2);
        if (written > 0) {
            bytes.skip(written - 1);
            m_midLine = bytes.first[0] != '\n';
            m_error = 0;
            return written;
        }
        if (written == 0 || (errno != EAGAIN && errno != EINTR)) {
            m_error = written == 0 ? EIO : errno;
            return 0;
        }
        pollfd writable{m_fd, POLLOUT, 0};
        poll(&writable, 1, -1);
    }
}

}  // namespace sylar::detail
