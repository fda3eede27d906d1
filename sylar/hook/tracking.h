// Internal. Keeps the promise behind `g_descriptorsAreTracked`: on every thread, the descriptor
// table hears of each creation, duplication, change of mode and close. All of these keep errno.
#pragma once

#include "sylar/hook/gate.h"
#include "sylar/io/fd_context.h"

namespace sylar::detail {

/// The entry that must hear about `fd`, or null if there is none.
inline FdContext* TrackedEntry(int fd) noexcept {
    return InBareChild() ? nullptr : FdContext::Find(fd);
}

/// `fd` is the only descriptor of a new open file, or negative. Returns it.
inline int NoteCreated(int fd, FdKind kind) noexcept {
    if (fd >= 0 && !InBareChild()) FdContext::Of(fd).adopt(fd, kind);
    return fd;
}

/// Others can now change the mode of `fd` unseen.
inline void NoteShared(int fd) noexcept {
    if (FdContext* entry = TrackedEntry(fd)) entry->share();
}

inline void NoteModeChanged(int fd) noexcept {
    if (FdContext* entry = TrackedEntry(fd)) entry->forgetMode();
}

/// Returns the result of `release`, a call that closes `fd`.
template <class Release>
auto WhileClosing(int fd, Release release) {
    const FdContext::Closing closing(InBareChild() ? -1 : fd);
    return release();
}

}  // namespace sylar::detail
