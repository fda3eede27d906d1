#include "sylar/app/pid_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sylar/app/os_error.h"
#include "sylar/app/work_file.h"
#include "sylar/base/text.h"

namespace sylar::detail {
namespace {

std::string ReadPid(int file) {
    char text[32];
    const ssize_t size = std::max<ssize_t>(pread(file, text, sizeof text, 0), 0);
    return std::string(Trim({text, static_cast<size_t>(size)}));
}

void RequirePidFile(int file, const std::string& path) {
    struct stat status {};
    const bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    if (regular && ReadPid(file).find_first_not_of("0123456789") == std::string::npos) return;
    throw std::runtime_error(path + " is not a pid file, and stays as it is");
}

}  // namespace

void PidFile::Check(const std::string& path) {
    CheckWorkFile(path);
    const UniqueFd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    if (file) RequirePidFile(file.get(), path);
}

PidFile::PidFile(std::string path) : m_path(std::move(path)) {
    // The last holder may remove the file between our open and our lock.
    do {
        m_file = CreateWorkFile(m_path, O_RDWR);
        if (flock(m_file.get(), LOCK_EX | LOCK_NB) == 0) continue;
        if (errno != EWOULDBLOCK) ThrowErrno("lock", m_path);
        throw std::runtime_error(
            fmt::format("already running as process {}, which holds {}; another instance needs its "
                        "own server.pid_file",
                        ReadPid(m_file.get()), m_path));
    } while (!isStillAtPath());

    RequirePidFile(m_file.get(), m_path);
    const std::string text = fmt::format("{}\n", getpid());
    if (ftruncate(m_file.get(), 0) != 0 ||
        write(m_file.get(), text.data(), text.size()) != std::ssize(text)) {
        ThrowErrno("write", m_path);
    }
}

PidFile::~PidFile() {
    if (isStillAtPath()) unlink(m_path.c_str());
}

bool PidFile::isStillAtPath() const noexcept {
    struct stat ours {};
    struct stat named {};
    return fstat(m_file.get(), &ours) == 0 && lstat(m_path.c_str(), &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

}  // namespace sylar::detail
