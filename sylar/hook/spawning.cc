// The ways to make a child process that run no fork handlers. A child shares every open file with
// its parent, and may change its blocking mode.
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "sylar/hook/tracking.h"
#include "sylar/io/off_worker.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

/// Surrounds the making of a child. Descriptors that other threads create meanwhile are shared too.
template <class Spawn>
auto WhileSharing(Spawn spawn) {
    FdContext::ShareAll();
    const auto result = spawn();
    FdContext::ShareAll();
    return result;
}

/// For a call that returns only in the parent.
template <class Spawn>
auto WhileSpawning(Spawn spawn) {
    const SignalMaskForChild unblocked;
    return WhileSharing(spawn);
}

/// For a call that waits for a child inside libc. The child inherits the caller's signal mask.
template <class Wait>
int WaitOnAnotherThread(Wait wait) {
    if (!Parks()) return wait();
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return OffWorker([&] {
        const SignalMaskForChild callers(&mask);
        return wait();
    });
}

}  // namespace

extern "C" {

// The child of a vfork returns through its parent's stack, so the hook may leave no frame on it.
[[gnu::used, gnu::visibility("hidden")]] void* sylar_prepare_vfork() noexcept {
    FdContext::ShareAll();
    ExpectBareChild();
    return Libc<"vfork">::Get();
}

#if defined(__x86_64__)
#define SYLAR_PREPARE_AND_JUMP                                                               \
    "endbr64\n push %rax\n .cfi_adjust_cfa_offset 8\n call sylar_prepare_vfork\n pop %rcx\n" \
    ".cfi_adjust_cfa_offset -8\n jmp *%rax\n"
#elif defined(__aarch64__)
#define SYLAR_PREPARE_AND_JUMP                                                    \
    "hint 34\n stp x29, x30, [sp, -16]!\n bl sylar_prepare_vfork\n mov x16, x0\n" \
    "ldp x29, x30, [sp], 16\n br x16\n"
#endif

#ifdef SYLAR_PREPARE_AND_JUMP
asm(".pushsection .text\n .globl vfork\n .type vfork, %function\n .balign 16\n"
    "vfork:\n .cfi_startproc\n" SYLAR_PREPARE_AND_JUMP
    ".cfi_endproc\n .size vfork, . - vfork\n .popsection");
#else
pid_t vfork() noexcept { return _Fork(); }
#endif

pid_t _Fork() noexcept {
    ExpectBareChild();
    return WhileSharing(SYLAR_LIBC(_Fork));
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const arguments[],
                char* const environment[]) {
    return WhileSpawning([&] {
        return SYLAR_LIBC(posix_spawn)(child, path, actions, attributes, arguments, environment);
    });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const arguments[],
                 char* const environment[]) {
    return WhileSpawning([&] {
        return SYLAR_LIBC(posix_spawnp)(child, file, actions, attributes, arguments, environment);
    });
}

FILE* popen(const char* command, const char* mode) {
    return WhileSpawning([&] { return SYLAR_LIBC(popen)(command, mode); });
}

int pclose(FILE* stream) {
    return WaitOnAnotherThread(
        [&] { return WhileClosing(fileno(stream), [&] { return SYLAR_LIBC(pclose)(stream); }); });
}

int system(const char* command) {
    return WaitOnAnotherThread(
        [&] { return WhileSpawning([&] { return SYLAR_LIBC(system)(command); }); });
}

}  // extern "C"
