// Has a fiber wait for a mutex that inherits priority, on what looks like a kernel before 5.14.
// Exits with the error of its lock call.
#include <linux/futex.h>
#include <pthread.h>

#include "tests/support/seccomp.h"
#include "tests/support/test_runtime.h"

int main() {
    using namespace sylar::test;
    constexpr uint32_t kLockOnAnyClock = 13;  // FUTEX_LOCK_PI2
    ForbidSystemCall(SYS_futex, ENOSYS, {{1, kLockOnAnyClock | FUTEX_PRIVATE_FLAG}});
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    TestRuntime runtime;
    pthread_mutex_lock(&mutex);
    auto contender = runtime.spawn([&] {
        const int error = pthread_mutex_lock(&mutex);
        return error ? error : pthread_mutex_unlock(&mutex);
    });
    // A holder that slept would have the contender park, instead of asking the kernel.
    const std::atomic_ref word(mutex.__data.__lock);
    while (!(word & FUTEX_WAITERS) && !contender.done()) sched_yield();
    pthread_mutex_unlock(&mutex);
    return contender.join();
}
