// Making, duplicating, configuring and closing descriptors. These act on every thread.
#include <dirent.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdio>

#include "sylar/base/errno_guard.h"
#include "sylar/hook/tracking.h"
#include "sylar/hook/variadic.h"
#include "sylar/io/user_memory.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

int NoteDuplicated(int original, int copy) noexcept {
    if (copy >= 0) {
        NoteShared(original);
        NoteShared(NoteCreated(copy, FdKind::unknown));
    }
    return copy;
}

template <class Duplicate>
int DuplicateOnto(int original, int target, Duplicate duplicate) noexcept {
    // A call that is going to fail, or to do nothing, must leave the target's waiters alone.
    if (original == target || SYLAR_LIBC(fcntl)(original, F_GETFD) < 0) return duplicate();
    NoteShared(original);
    return WhileClosing(target, duplicate);
}

int DescriptorOf(FILE* stream) noexcept {
    const ErrnoGuard keepErrno;
    return fileno(stream);
}

}  // namespace

extern "C" {

int pipe2(int ends[2], int flags) noexcept {
    if (SYLAR_LIBC(pipe2)(ends, flags) != 0) return -1;
    // The kind is left for the first use: sanitizers make pipes here and close them unseen.
    for (const int end : {ends[0], ends[1]}) NoteCreated(end, FdKind::unknown);
    return 0;
}

int pipe(int ends[2]) noexcept { return pipe2(ends, 0); }

int eventfd(unsigned count, int flags) noexcept {
    return NoteCreated(SYLAR_LIBC(eventfd)(count, flags), FdKind::other);
}

int timerfd_create(clockid_t clock, int flags) noexcept {
    return NoteCreated(SYLAR_LIBC(timerfd_create)(clock, flags), FdKind::other);
}

int dup(int fd) noexcept { return NoteDuplicated(fd, SYLAR_LIBC(dup)(fd)); }

int dup2(int fd, int target) noexcept {
    return DuplicateOnto(fd, target, [&] { return SYLAR_LIBC(dup2)(fd, target); });
}

int dup3(int fd, int target, int flags) noexcept {
    const auto duplicate = [&] { return SYLAR_LIBC(dup3)(fd, target, flags); };
    return flags & ~O_CLOEXEC ? duplicate() : DuplicateOnto(fd, target, duplicate);
}

int fcntl(int fd, int command, ...) {
    SYLAR_READ_OPTIONAL_ARGUMENT(argument, command);
    const int result = SYLAR_LIBC(fcntl)(fd, command, argument);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return NoteDuplicated(fd, result);
    if (command == F_SETFL) NoteModeChanged(fd);
    return result;
}

int fcntl64(int fd, int command, ...) {
    SYLAR_READ_OPTIONAL_ARGUMENT(argument, command);
    return fcntl(fd, command, argument);
}

int ioctl(int fd, unsigned long request, ...) noexcept {
    SYLAR_READ_OPTIONAL_ARGUMENT(argument, request);
    const int result = SYLAR_LIBC(ioctl)(fd, request, argument);
    if (static_cast<unsigned>(request) == FIONBIO) NoteModeChanged(fd);
    return result;
}

int close(int fd) {
    return WhileClosing(fd, [fd] { return SYLAR_LIBC(close)(fd); });
}

int close_range(unsigned first, unsigned last, int flags) noexcept {
    if (flags == 0) CloseTracked(first, last);
    return SYLAR_LIBC(close_range)(first, last, flags);
}

void closefrom(int first) noexcept {
    CloseTracked(std::max(first, 0), ~0U);
    SYLAR_LIBC(closefrom)(first);
}

int fclose(FILE* stream) {
    return WhileClosing(DescriptorOf(stream), [&] { return SYLAR_LIBC(fclose)(stream); });
}

FILE* freopen(const char* path, const char* mode, FILE* stream) {
    return WhileClosing(DescriptorOf(stream),
                        [&] { return SYLAR_LIBC(freopen)(path, mode, stream); });
}

int closedir(DIR* directory) {
    const int fd = IsPlausible(directory) ? dirfd(directory) : -1;
    return WhileClosing(fd, [&] { return SYLAR_LIBC(closedir)(directory); });
}

}  // extern "C"
