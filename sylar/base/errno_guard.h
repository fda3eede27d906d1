#pragma once

#include <cerrno>

namespace sylar {

/// Puts errno back, at the end of its scope, to what it was at the start.
class ErrnoGuard {
public:
    ErrnoGuard() noexcept = default;
    ErrnoGuard(const ErrnoGuard&) = delete;
    ErrnoGuard& operator=(const ErrnoGuard&) = delete;
    ~ErrnoGuard() { errno = m_saved; }

private:
    int m_saved = errno;
};

}  // namespace sylar
