// Who is running: the thread, and the fiber on it. Any thread may call these; none parks.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>

#include "sylar/base/compiler.h"

namespace sylar {

class Parker;

namespace detail {

/// The fiber that is running on this thread, or null.
extern SYLAR_THREAD_LOCAL Parker* t_fiber;

/// How many reasons there are, such as a held thread lock, not to switch fibers behind the
/// program's back. While there are any, waits block the thread and hooks go straight to libc.
extern SYLAR_THREAD_LOCAL uint32_t t_threadBlocking;

/// Those two, for inline code, whose caller may move to another thread between two uses. Only on
/// x86 does every use look the thread up afresh; elsewhere it takes a call that the compiler cannot
/// see through.
#if defined(__x86_64__)
inline Parker* RunningFiber() noexcept { return t_fiber; }
inline uint32_t ThreadBlocking() noexcept { return t_threadBlocking; }
inline void AddThreadBlocking(int reasons) noexcept { t_threadBlocking += reasons; }
#else
Parker* RunningFiber() noexcept;
uint32_t ThreadBlocking() noexcept;
void AddThreadBlocking(int reasons) noexcept;
#endif

}  // namespace detail

/// Makes everything inside its scope behave as on a plain thread: no fiber switch can happen.
class ThreadBlockingScope {
public:
    ThreadBlockingScope() noexcept { detail::AddThreadBlocking(1); }
    ThreadBlockingScope(const ThreadBlockingScope&) = delete;
    ThreadBlockingScope& operator=(const ThreadBlockingScope&) = delete;
    ~ThreadBlockingScope() { detail::AddThreadBlocking(-1); }
};

/// The kernel's id of the calling thread.
pid_t GetThreadId() noexcept;

/// The id of the calling fiber, or 0 outside one.
uint64_t GetFiberId() noexcept;

/// The name of the calling thread. The view lasts until the thread is renamed or ends.
std::string_view GetThreadName() noexcept;

/// Names the calling thread. Logs show up to 63 bytes of the name, and the kernel 15.
void SetThreadName(std::string_view name) noexcept;

}  // namespace sylar
