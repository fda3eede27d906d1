#include <pthread.h>
#include <unistd.h>

#include "sylar/base/kernel_thread.h"

namespace sylar::detail {

pid_t KernelThreadId() noexcept { return gettid(); }

void SetKernelThreadName(const char* name) noexcept { pthread_setname_np(pthread_self(), name); }

}  // namespace sylar::detail
