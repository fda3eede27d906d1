#include "sylar/base/identity.h"

#include <pthread.h>

#include <cstring>

#include "sylar/base/kernel_thread.h"
#include "sylar/base/parker.h"

namespace sylar {

SYLAR_THREAD_LOCAL Parker* detail::t_fiber = nullptr;
SYLAR_THREAD_LOCAL uint32_t detail::t_threadBlocking = 0;

#if !defined(__x86_64__)
[[gnu::noinline]] Parker* detail::RunningFiber() noexcept { return t_fiber; }
[[gnu::noinline]] uint32_t detail::ThreadBlocking() noexcept { return t_threadBlocking; }
[[gnu::noinline]] void detail::AddThreadBlocking(int reasons) noexcept {
    t_threadBlocking += reasons;
}
#endif

namespace {

constexpr size_t kKernelNameSize = 16;

SYLAR_THREAD_LOCAL pid_t t_threadId = 0;
SYLAR_THREAD_LOCAL char t_threadName[64] = {};
SYLAR_THREAD_LOCAL size_t t_threadNameSize = 0;

// A forked child has a new thread id and none of the runtime: it goes on as a plain thread.
const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
    t_threadId = 0;
    detail::t_fiber = nullptr;
});

}  // namespace

SYLAR_HOT pid_t GetThreadId() noexcept {
    if (SYLAR_UNLIKELY(t_threadId == 0)) t_threadId = detail::KernelThreadId();
    return t_threadId;
}

uint64_t GetFiberId() noexcept { return detail::t_fiber ? detail::t_fiber->fiberId() : 0; }

std::string_view GetThreadName() noexcept {
    if (SYLAR_UNLIKELY(t_threadNameSize == 0)) {
        pthread_getname_np(pthread_self(), t_threadName, sizeof t_threadName);
        t_threadNameSize = std::strlen(t_threadName);
    }
    return {t_threadName, t_threadNameSize};
}

void SetThreadName(std::string_view name) noexcept {
    t_threadName[name.copy(t_threadName, sizeof t_threadName - 1)] = 0;
    t_threadNameSize = std::strlen(t_threadName);
    char shortName[kKernelNameSize] = {};
    name.copy(shortName, sizeof shortName - 1);
    detail::SetKernelThreadName(shortName);
}

}  // namespace sylar
