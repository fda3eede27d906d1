// Stands in for a libc that keeps a condition variable's attributes in another word than our
// headers say. Exits with 0 if a fiber's wait on the monotonic clock takes its time.
#include <pthread.h>

#include <cstring>
#include <mutex>

#include "tests/support/test_runtime.h"

extern "C" int pthread_cond_init(pthread_cond_t* condition,
                                 const pthread_condattr_t* attributes) noexcept {
    clockid_t clock = CLOCK_REALTIME;
    if (attributes) pthread_condattr_getclock(attributes, &clock);
    const unsigned word = clock == CLOCK_MONOTONIC ? 2 : 0;
    *condition = PTHREAD_COND_INITIALIZER;
    std::memcpy(std::end(condition->__size) - sizeof word, &word, sizeof word);
    return 0;
}

int main() {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_t never;
    pthread_cond_init(&never, &attributes);
    const sylar::Deadline end = std::chrono::milliseconds(100);
    const timespec limit = sylar::ToTimespec(end.when().time_since_epoch());
    const int error = sylar::test::TestRuntime().run([&] {
        std::mutex mutex;
        const std::lock_guard lock(mutex);
        return pthread_cond_timedwait(&never, mutex.native_handle(), &limit);
    });
    return error == ETIMEDOUT && end.expired() ? 0 : 1;
}
