// Internal. Keeps the promise behind `g_descriptorsAreTracked`: on every thread, the descriptor
// table hears of each creation, duplication, change of mode and close. All of these keep errno.
#pragma once

#include "sylar/hook/gate.h"
#include "sylar/io/closing.h"

namespace sylar::detail {

/// The entry that must hear about `fd`, or null if there is none.
inline FdContext* TrackedEntry(int fd) noexcept {
    FdContext* entry = InBareChild() ? nullptr : FdContext::Find(fd);
    return entry && t_signalHandlers > 0 && !entry->admitSignalHandler() ? nullptr : entry;
}

/// `fd` is the only descriptor of a new open file, or negative. Returns it.
inline int NoteCreated(int fd, FdKind kind) noexcept {
    if (fd < 0 || InBareChild()) return fd;
    FdContext& entry = FdContext::Of(fd);
    if (t_signalHandlers == 0 || entry.admitSignalHandler()) entry.adopt(fd, kind);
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
    // A close waits for calls under way on `fd`, and a handler may have interrupted one.
    if (SYLAR_UNLIKELY(t_signalHandlers > 0)) NoteShared(NoteCreated(fd, FdKind::unknown));
    return CloseWith(InBareChild() || t_signalHandlers > 0 ? -1 : fd, MayPark(), release);
}

/// For a message that the kernel has accepted, and so has found well formed.
void NoteDescriptorsSent(const msghdr& sent) noexcept;

/// Closes those descriptors of a range about which the table knows anything.
void CloseTracked(unsigned first, unsigned last) noexcept;

}  // namespace sylar::detail
