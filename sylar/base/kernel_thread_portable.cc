#include <pthread.h>

#include "sylar/base/kernel_thread.h"

#ifndef __APPLE__
#include <pthread_np.h>
#endif

namespace sylar::detail {

#ifdef __APPLE__

pid_t KernelThreadId() noexcept {
    return static_cast<pid_t>(pthread_mach_thread_np(pthread_self()));
}

void SetKernelThreadName(const char* name) noexcept { pthread_setname_np(name); }

#else

pid_t KernelThreadId() noexcept { return pthread_getthreadid_np(); }

void SetKernelThreadName(const char* name) noexcept { pthread_setname_np(pthread_self(), name); }

#endif

}  // namespace sylar::detail
