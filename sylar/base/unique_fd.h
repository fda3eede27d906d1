#pragma once

#include <unistd.h>

#include <utility>

#include "sylar/base/errno_guard.h"

namespace sylar {

/// Owns a descriptor and closes it with `Close`, keeping errno.
template <int (*Close)(int)>
class BasicUniqueFd {
public:
    BasicUniqueFd() noexcept = default;
    explicit BasicUniqueFd(int fd) noexcept : m_fd(fd) {}
    BasicUniqueFd(BasicUniqueFd&& other) noexcept : m_fd(other.release()) {}
    BasicUniqueFd& operator=(BasicUniqueFd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~BasicUniqueFd() { reset(); }

    explicit operator bool() const noexcept { return m_fd >= 0; }
    int get() const noexcept { return m_fd; }
    int release() noexcept { return std::exchange(m_fd, -1); }

    void reset(int fd = -1) noexcept {
        const int old = std::exchange(m_fd, fd);
        if (old < 0) return;
        const ErrnoGuard keepErrno;
        Close(old);
    }

private:
    int m_fd = -1;
};

/// For a descriptor that no fiber waits on. For the others there is `io::UniqueFd`.
using UniqueFd = BasicUniqueFd<::close>;

}  // namespace sylar
