#include "sylar/hook/libc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "sylar/base/errno_guard.h"
#include "sylar/hook/gate.h"
#include "sylar/io/fd_context.h"
#include "sylar/io/hook_fault.h"

extern "C" {
int sylar_hooks_linked = 1;
}

#define SYLAR_NEEDS_SHARED_LIBC                                                \
    "the hooks need glibc as a shared library: link without -static, or link " \
    "sylar::core, which has no hooks"

// The linker prints this where that function is called, which only the static libc does.
asm(".pushsection .gnu.warning.__libc_setup_tls\n .string \"sylar: " SYLAR_NEEDS_SHARED_LIBC
    "\"\n .popsection");

namespace sylar::detail {
namespace {

const void* ObjectContaining(const void* address) noexcept {
    Dl_info info{};
    return address && dladdr(address, &info) ? info.dli_fbase : nullptr;
}

// Clang links a sanitizer's runtime into the program, where our definition replaces its own.
void* FindDisplacedInterceptor(const char* name) noexcept {
    if (SYLAR_ASAN + SYLAR_TSAN == 0) return nullptr;
    char interceptor[96];
    std::snprintf(interceptor, sizeof interceptor, "__interceptor_%s", name);
    void* found = dlsym(RTLD_DEFAULT, interceptor);
    return ObjectContaining(found) == ObjectContaining(&sylar_hooks_linked) ? found : nullptr;
}

// Before glibc 2.36, RTLD_NEXT finds the oldest version of a symbol rather than the default.
void* PreferCurrentVersion(const char* name, void* found) noexcept {
    const char* version = std::strncmp(name, "pthread_cond_", 13) == 0 ? "GLIBC_2.3.2"
                          : std::strncmp(name, "posix_spawn", 11) == 0 ? "GLIBC_2.15"
                                                                       : nullptr;
    if (!version || found != dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) return found;
    void* current = dlvsym(RTLD_NEXT, name, version);
    return current ? current : found;
}

bool LibcWins(const char* name) noexcept {
    // Its version string is certain to lie in libc, which the address of a function is not.
    return ObjectContaining(dlsym(RTLD_DEFAULT, name)) == ObjectContaining(gnu_get_libc_version());
}

// Half a set would be worse than none: a fiber would wait here for a signal that goes to libc.
[[gnu::constructor(101)]] void CheckHooksAreFound() noexcept {
    for (const char* name : {"read", "close", "poll", "pthread_mutex_unlock", "syscall"}) {
        if (!LibcWins(name)) continue;
        g_hiddenHook = name;
        ++g_hooksOffScopes;
        return;
    }
    g_descriptorsAreTracked = true;
}

}  // namespace

void* FindNextDefinition(const char* name) noexcept {
    const ErrnoGuard keepErrno;
    if (void* interceptor = FindDisplacedInterceptor(name)) return interceptor;
    if (void* next = dlsym(RTLD_NEXT, name)) return PreferCurrentVersion(name, next);
    if (void* first = dlsym(RTLD_DEFAULT, name); first && LibcWins(name)) return first;
    std::fprintf(stderr, "sylar: cannot find libc's %s; " SYLAR_NEEDS_SHARED_LIBC "\n", name);
    _exit(127);
}

}  // namespace sylar::detail
