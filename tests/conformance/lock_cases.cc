// pthread mutexes and read-write locks, held across waits.
#include <pthread.h>

#include <array>
#include <climits>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

static void InitMutex(pthread_mutex_t* mutex, int type, int sharing = PTHREAD_PROCESS_PRIVATE) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setpshared(&attributes, sharing);
    CHECK(pthread_mutex_init(mutex, &attributes) == 0);
}

CASE(lock_100_tasks_sleep_under_one_mutex) {
    std::mutex mutex;
    int count = 0;
    Parallel(100, [&](int) {
        const std::lock_guard lock(mutex);
        const int seen = count;
        usleep(200);
        count = seen + 1;
    });
    CHECK(count == 100);
}

CASE(lock_mutex_held_across_read) {
    Pair p = TcpPair();
    std::mutex mutex;
    std::unique_lock held(mutex);
    bool released = false;
    Task rival([&] {
        std::lock_guard lock(mutex);
        CHECK(released);
    });
    WaitOnce(p);
    released = true;
    held.unlock();
}

CASE(lock_recursive_mutex_belongs_to_one_task) {
    std::recursive_mutex mutex;
    int count = 0;
    Parallel(10, [&](int) {
        const std::lock_guard outer(mutex);
        const int seen = count;
        usleep(500);
        {
            const std::lock_guard inner(mutex);
            usleep(500);
            CHECK(mutex.try_lock());
            mutex.unlock();
        }
        Task([&] { CHECK(!mutex.try_lock()); }).join();
        count = seen + 1;
    });
    CHECK(count == 10);
}

CASE(lock_error_checking_mutex_knows_its_task) {
    pthread_mutex_t mutex;
    InitMutex(&mutex, PTHREAD_MUTEX_ERRORCHECK);
    CHECK(pthread_mutex_lock(&mutex) == 0);
    Latch tried;
    Task rival([&] {
        CHECK(pthread_mutex_trylock(&mutex) == EBUSY);
        if (!kDetectsRaces) CHECK(pthread_mutex_unlock(&mutex) == EPERM);
        tried.countDown();
        CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    });
    tried.wait();
    CHECK(pthread_mutex_lock(&mutex) == EDEADLK);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
}

CASE(lock_timed_mutex_gives_up_and_then_succeeds) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    Latch gaveUp;
    pthread_mutex_lock(&mutex);
    Task rival([&] {
        CHECK_WAITS(20, timespec end = FromNow(CLOCK_REALTIME, 20);
                    CHECK(pthread_mutex_timedlock(&mutex, &end) == ETIMEDOUT));
        CHECK_WAITS(20, timespec end = FromNow(CLOCK_MONOTONIC, 20);
                    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &end) == ETIMEDOUT));
        const timespec invalid{0, -1}, far = FromNow(CLOCK_REALTIME, 20'000);
        CHECK(pthread_mutex_timedlock(&mutex, &invalid) == EINVAL);
        CHECK(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &far) == EINVAL);
        gaveUp.countDown();
        CHECK(pthread_mutex_timedlock(&mutex, &far) == 0 && pthread_mutex_unlock(&mutex) == 0);
    });
    gaveUp.wait();
    pthread_mutex_unlock(&mutex);
}

CASE(lock_held_by_a_plain_thread_that_waits_for_a_task) {
    Pair p = UnixPair();
    std::mutex mutex;
    Latch held;
    std::thread plain([&] {
        const std::lock_guard lock(mutex);
        held.countDown();
        CHECK(Get(p.a) == "go");
    });
    held.wait();
    Task writer = PutAfter(30, p.b, "go");
    mutex.lock();
    mutex.unlock();
    plain.join();
}

CASE(lock_chain_through_a_plain_thread) {
    std::mutex first, second;
    std::atomic<bool> firstHeld{false};
    second.lock();
    std::thread plain([&] {
        const std::lock_guard outer(first);
        firstHeld = true;
        const std::lock_guard inner(second);
    });
    while (!firstHeld) usleep(100);
    Task last([&] { const std::lock_guard lock(first); });
    usleep(30'000);
    second.unlock();
    plain.join();
}

CASE(lock_many_held_at_once) {
    static std::array<std::mutex, 50> stripes;
    int count = 0;
    Parallel(4, [&](int) {
        for (int round = 0; round < 4; ++round) {
            for (std::mutex& stripe : stripes) stripe.lock();
            const int seen = count;
            if (round % 2) usleep(500);
            count = seen + 1;
            for (std::mutex& stripe : stripes) stripe.unlock();
        }
    });
    CHECK(count == 16);
}

CASE(lock_tried_in_a_loop) {
    std::mutex mutex;
    mutex.lock();
    Task spinner([&] {
        while (!mutex.try_lock()) std::this_thread::yield();
        mutex.unlock();
    });
    usleep(10'000);
    mutex.unlock();
}

CASE(lock_held_by_another_process) {
    auto* mutex = SharedWithChildren<pthread_mutex_t>();
    InitMutex(mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_PROCESS_SHARED);
    Pair p = UnixPair();
    Child child([&] {
        CHECK(pthread_mutex_lock(mutex) == 0 && Put(p.b, "held") && Get(p.b) == "go");
        pthread_mutex_unlock(mutex);
    });
    CHECK(Get(p.a) == "held");
    Task writer = PutAfter(30, p.a, "go");
    CHECK(pthread_mutex_lock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
}

CASE(lock_readers_share_and_writers_do_not) {
    std::shared_mutex mutex;
    int value = 0;
    Latch allReading(5);
    std::unique_lock closed(mutex);
    Task others([&] {
        Parallel(10, [&](int i) {
            if (i % 2) {
                const std::unique_lock lock(mutex);
                const int seen = value;
                usleep(1000);
                value = seen + 1;
            } else {
                const std::shared_lock lock(mutex);
                const int seen = value;
                allReading.countDown();
                allReading.wait();
                CHECK(value == seen);
            }
        });
    });
    usleep(20'000);
    closed.unlock();
    others.join();
    CHECK(value == 5);
}

CASE(lock_timed_reader_gives_up_and_a_writer_goes_on) {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    CHECK(pthread_rwlock_wrlock(&lock) == 0);
    Task writer([&] { CHECK(pthread_rwlock_wrlock(&lock) == 0 && !pthread_rwlock_unlock(&lock)); });
    Task([&] {
        CHECK(pthread_rwlock_tryrdlock(&lock) == EBUSY && pthread_rwlock_trywrlock(&lock) == EBUSY);
        CHECK_WAITS(10, timespec end = FromNow(CLOCK_REALTIME, 10);
                    CHECK(pthread_rwlock_timedrdlock(&lock, &end) == ETIMEDOUT));
        CHECK_WAITS(10, timespec end = FromNow(CLOCK_REALTIME, 10);
                    CHECK(pthread_rwlock_timedwrlock(&lock, &end) == ETIMEDOUT));
        CHECK_WAITS(10, timespec end = FromNow(CLOCK_MONOTONIC, 10);
                    CHECK(pthread_rwlock_clockrdlock(&lock, CLOCK_MONOTONIC, &end) == ETIMEDOUT));
        CHECK_WAITS(10, timespec end = FromNow(CLOCK_MONOTONIC, 10);
                    CHECK(pthread_rwlock_clockwrlock(&lock, CLOCK_MONOTONIC, &end) == ETIMEDOUT));
    }).join();
    CHECK(pthread_rwlock_rdlock(&lock) == EDEADLK && pthread_rwlock_wrlock(&lock) == EDEADLK);
    CHECK(pthread_rwlock_unlock(&lock) == 0);
}

CASE(lock_that_prefers_writers_lets_one_through_busy_readers) {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    Latch written;
    Task writer = After(10, [&] {
        CHECK(pthread_rwlock_wrlock(&lock) == 0);
        written.countDown();
        pthread_rwlock_unlock(&lock);
    });
    Parallel(4, [&](int i) {
        while (!written.done()) {
            CHECK(pthread_rwlock_rdlock(&lock) == 0);
            usleep(1000 + 300 * i);
            pthread_rwlock_unlock(&lock);
        }
    });
}

CASE(lock_with_an_odd_time_limit_stays_its_holders) {
    for (const int type :
         {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK}) {
        pthread_mutex_t mutex;
        InitMutex(&mutex, type);
        CHECK(pthread_mutex_lock(&mutex) == 0);
        Parallel(4, [&](int) {
            constexpr timespec kBeforeEpoch{-1, 0}, kMalformed{LONG_MAX, -1};
            CHECK(pthread_mutex_timedlock(&mutex, &kBeforeEpoch) == ETIMEDOUT);
            CHECK(pthread_mutex_timedlock(&mutex, &kMalformed) == EINVAL);
        });
        CHECK(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_destroy(&mutex) == 0);
    }
}

}  // namespace sylar::conformance
