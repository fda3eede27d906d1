// Sets this process's wall clock a day forward while fibers wait for an hour on it. Prints how each
// wait ended.
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <iostream>
#include <mutex>

#include "tests/support/test_runtime.h"

namespace {

std::atomic<time_t> g_offset{0};

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    const long result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec += g_offset;
    return static_cast<int>(result);
}

int main() {
    constexpr time_t kHour = 3600;
    const timespec limit{std::time(nullptr) + kHour, 0};
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const std::function<int()> waits[] = {
        [&] { return sem_timedwait(&semaphore, &limit) < 0 ? errno : 0; },
        [&] { return pthread_mutex_timedlock(&mutex, &limit); },
        [&] { return clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &limit, nullptr); },
        [&] {
            pthread_cond_t never = PTHREAD_COND_INITIALIZER;
            std::mutex own;
            const std::lock_guard lock(own);
            return pthread_cond_timedwait(&never, own.native_handle(), &limit);
        },
    };
    sylar::test::TestRuntime runtime;
    pthread_mutex_lock(&mutex);
    std::vector<sylar::test::TestFiber<int>> fibers;
    for (const auto& wait : waits)
        runtime.waitUntilParked(fibers.emplace_back(runtime.spawn(wait)));
    g_offset = 24 * kHour;
    for (auto& fiber : fibers) std::cout << std::strerror(fiber.join()) << '\n';
    pthread_mutex_unlock(&mutex);
}
