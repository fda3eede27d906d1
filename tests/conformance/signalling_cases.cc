// Condition variables, semaphores, futures and one-time initialisation.
#include <semaphore.h>

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <semaphore>
#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

CASE(signalling_condition_between_two_tasks) {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    Parallel(2, [&](int me) {
        for (int round = 0; round < 50; ++round) {
            std::unique_lock lock(mutex);
            changed.wait(lock, [&] { return turn % 2 == me; });
            ++turn;
            changed.notify_one();
        }
    });
    CHECK(turn == 100);
}

CASE(signalling_condition_between_tasks_and_a_plain_thread) {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    const auto play = [&](int me) {
        for (int round = 0; round < 100; ++round) {
            std::unique_lock lock(mutex);
            changed.wait(lock, [&] { return turn % 4 == me; });
            if (round % 10 == 0) usleep(100);
            ++turn;
            changed.notify_all();
        }
    };
    std::thread plain(play, 3);
    Parallel(3, play);
    plain.join();
    CHECK(turn == 400);
}

CASE(signalling_condition_times_out_on_its_clock) {
    for (const clockid_t clock : {CLOCK_REALTIME, CLOCK_MONOTONIC}) {
        pthread_condattr_t attributes;
        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, clock);
        pthread_cond_t never;
        pthread_cond_init(&never, &attributes);
        pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
        if (!kDetectsRaces) CHECK(pthread_cond_wait(&never, &mutex) == EPERM);
        pthread_mutex_lock(&mutex);
        CHECK_WAITS(15, timespec end = FromNow(clock, 15);
                    CHECK(pthread_cond_timedwait(&never, &mutex, &end) == ETIMEDOUT));
        CHECK_WAITS(15, timespec end = FromNow(clock, 15);
                    CHECK(pthread_cond_clockwait(&never, &mutex, clock, &end) == ETIMEDOUT));
        const timespec invalid{0, 1'000'000'000};
        CHECK(pthread_cond_timedwait(&never, &mutex, &invalid) == EINVAL);
        CHECK(pthread_mutex_unlock(&mutex) == 0);
        CHECK(pthread_cond_destroy(&never) == 0 && pthread_mutex_destroy(&mutex) == 0);
    }
}

CASE(signalling_semaphore_counts_and_times_out) {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    CHECK_WAITS(15, timespec end = FromNow(CLOCK_REALTIME, 15);
                CHECK_FAILS(sem_timedwait(&semaphore, &end), ETIMEDOUT));
    CHECK_WAITS(15, timespec end = FromNow(CLOCK_MONOTONIC, 15);
                CHECK_FAILS(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &end), ETIMEDOUT));
    Task poster = After(20, [&] {
        for (int i = 0; i < 8; ++i) sem_post(&semaphore);
    });
    Parallel(8, [&](int) { CHECK(sem_wait(&semaphore) == 0); });
    CHECK_FAILS(sem_trywait(&semaphore), EAGAIN);
}

CASE(signalling_semaphore_posted_by_another_process) {
    auto* semaphore = SharedWithChildren<sem_t>();
    sem_init(semaphore, 1, 0);
    Pair p = UnixPair();
    Child child([&] { CHECK(Get(p.b) == "go" && sem_post(semaphore) == 0); });
    Task writer = PutAfter(20, p.a, "go");
    CHECK(sem_wait(semaphore) == 0);
}

CASE(signalling_future_set_by_a_task_and_by_a_thread) {
    std::promise<int> promise;
    const std::shared_future<int> future = promise.get_future();
    CHECK_WAITS(
        15, CHECK(future.wait_for(std::chrono::milliseconds(15)) == std::future_status::timeout));
    Task setter = After(20, [&] { promise.set_value(7); });
    auto doubled = std::async(std::launch::async, [future] { return 2 * future.get(); });
    Parallel(3, [future](int) { CHECK(future.get() == 7); });
    CHECK(doubled.get() == 14);
}

CASE(signalling_latch_and_atomic_wait) {
    std::latch everyone(4);
    std::atomic<int> go{0};
    Task starter = After(20, [&] {
        go = 1;
        go.notify_all();
    });
    Parallel(4, [&](int) {
        go.wait(0);
        everyone.arrive_and_wait();
    });
}

CASE(signalling_barrier_and_standard_semaphore) {
    std::binary_semaphore permit(0);
    CHECK_WAITS(15, CHECK(!permit.try_acquire_for(std::chrono::milliseconds(15))));
    Task releaser = After(20, [&] { permit.release(); });
    permit.acquire();

    std::barrier everyone(4);
    std::atomic<int> arrivals{0};
    Parallel(4, [&](int) {
        for (int round = 1; round <= 10; ++round) {
            ++arrivals;
            everyone.arrive_and_wait();
            CHECK(arrivals >= 4 * round);
        }
    });
}

CASE(signalling_static_whose_initialiser_reads_a_socket) {
    Pair p = TcpPair();
    Task writer = PutAfter(30, p.b, "once");
    Parallel(4, [&](int) {
        static const std::string value = Get(p.a);
        CHECK(value == "once");
    });
}

CASE(signalling_static_is_tried_again_after_an_exception) {
    if (kDetectsRaces) return;  // ThreadSanitizer's own guard wakes nobody after one.
    std::atomic<int> tries{0}, failures{0};
    Parallel(4, [&](int) {
        try {
            static const int value = [&] {
                usleep(10'000);
                if (++tries < 3) throw std::exception();
                return 5;
            }();
            CHECK(value == 5);
        } catch (const std::exception&) {
            ++failures;
        }
    });
    CHECK(tries == 3 && failures == 2);
}

CASE(signalling_call_once_whose_initialiser_reads_a_socket) {
    Pair p = TcpPair();
    Task writer = PutAfter(30, p.b, "once");
    std::once_flag once;
    std::string value;
    Parallel(4, [&](int) {
        std::call_once(once, [&] { value += Get(p.a); });
        CHECK(value == "once");
    });
}

CASE(signalling_call_once_runs_the_next_callable_after_an_exception) {
    if (kDetectsRaces) return;  // ThreadSanitizer's own pthread_once hangs after one.
    std::once_flag once;
    std::atomic<int> tries{0};
    Parallel(4, [&](int me) {
        int ranAs = me;
        try {
            std::call_once(once, [&] {
                ranAs = -1;
                usleep(10'000);
                if (++tries < 3) throw std::exception();
            });
        } catch (const std::exception&) {
            CHECK(ranAs == -1);
        }
    });
    CHECK(tries == 3);
}

}  // namespace sylar::conformance
