// The start and the end of a descriptor's life, and of the waits on it.
#include "sylar/io/closing.h"
#include "sylar/io/socket_option.h"

namespace sylar::detail {

std::atomic<bool> g_lingeringIsUsed{false};

bool ClosingWouldBlockWorker(int fd) noexcept {
    const bool mayLinger = g_lingeringIsUsed.load(std::memory_order_relaxed) ||
                           !g_descriptorsAreTracked.load(std::memory_order_relaxed);
    return mayLinger && &Parker::Current() == t_fiber &&
           Lingers(SocketOption<linger>(fd, SO_LINGER));
}

}  // namespace sylar::detail

namespace sylar::io {

using detail::FdContext;

bool CancelWaits(int fd, short events) noexcept {
    FdContext* context = FdContext::Find(fd);
    return context && context->cancel(fd, events);
}

int Adopt(int fd) noexcept {
    if (fd >= 0) FdContext::Of(fd).adopt(fd, detail::FdKind::unknown);
    return fd;
}

void Revoke(int fd) noexcept {
    if (fd >= 0) FdContext::Of(fd).revoke(fd);
}

int Close(int fd) noexcept {
    return detail::CloseWith(fd, true, [fd] {
        const ThreadBlockingScope unhooked;
        return close(fd);
    });
}

}  // namespace sylar::io
