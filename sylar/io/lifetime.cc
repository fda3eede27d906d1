// The start and the end of a descriptor's life, and of the waits on it.
#include "sylar/io/calls.h"
#include "sylar/io/fd_context.h"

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
    const FdContext::Closing closing(fd);
    const ThreadBlockingScope unhooked;
    return close(fd);
}

}  // namespace sylar::io
