// What pthread locks do on fibers beyond what they do on threads; tests/conformance has the rest.
#include <semaphore.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <random>
#include <shared_mutex>

#include "sylar/sync.h"
#include "tests/support/catch.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_runtime.h"

namespace sylar::test {

using namespace std::chrono_literals;

TEST_CASE("a fiber that takes a mutex again at once does not starve a waiter", "[locks]") {
    TestRuntime runtime;
    std::mutex mutex;
    bool served = false;
    auto greedy = runtime.spawn([&] {
        for (int turns = 0;; ++turns) {
            const std::lock_guard lock(mutex);
            if (served) return turns;
            if (turns == 0) {
                IOManager::GetThis()->schedule([&] {
                    const std::lock_guard inner(mutex);
                    served = true;
                });
            }
            usleep(100);
        }
    });
    CHECK(greedy.join() <= 3);
}

TEST_CASE("a crowd of fibers passes through the mutex that their parent held", "[locks]") {
    constexpr int kCrowd = SYLAR_TSAN ? 200 : 20'000;
    std::mutex mutex;
    int passed = 0;
    {
        IOManager manager(1, false);
        manager.schedule([&] {
            const std::lock_guard lock(mutex);
            int arrived = 0;
            for (int i = 0; i < kCrowd; ++i) {
                manager.schedule([&] {
                    ++arrived;
                    const std::lock_guard inner(mutex);
                    ++passed;
                });
            }
            while (arrived < kCrowd) usleep(100);
        });
    }
    CHECK(passed == kCrowd);
}

TEST_CASE("a contender on another worker parks once the holder does", "[locks]") {
    TestRuntime runtime(2);
    std::mutex mutex;
    std::atomic<int> stage{0};
    auto holder = runtime.spawn(
        [&] {
            const std::lock_guard lock(mutex);
            for (stage = 1; stage < 2;) sched_yield();
            for (const Deadline blocked = 5ms; !blocked.expired();) sched_yield();
            while (stage < 3) usleep(100);
        },
        0);
    WaitUntil([&] { return stage == 1; });
    auto contender = runtime.spawn(
        [&] {
            stage = 2;
            const std::lock_guard lock(mutex);
        },
        1);
    runtime.waitUntilParked(contender);
    CHECK(runtime.run([&] { return stage = 3; }, 1) == 3);
    holder.join();
    contender.join();
}

TEST_CASE("a fiber takes its locks along to another worker", "[locks]") {
    TestRuntime runtime(2);
    pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    const int errors = runtime.run(
        [&] {
            int sum = pthread_mutex_lock(&mutex) + pthread_rwlock_wrlock(&rwlock);
            runtime.manager().switchTo(runtime.manager().threadIds()[1]);
            sum += pthread_mutex_lock(&mutex) + pthread_rwlock_unlock(&rwlock);
            sum += pthread_mutex_unlock(&mutex);
            return sum + pthread_mutex_unlock(&mutex);
        },
        0);
    CHECK(errors == 0);
    CHECK((pthread_mutex_trylock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0));
    CHECK((pthread_rwlock_trywrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0));
}

TEST_CASE("cancellation ends a wait for a semaphore and not one for a mutex", "[locks]") {
    TestRuntime runtime;
    std::mutex mutex;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    auto holder = runtime.spawn([&] {
        const std::lock_guard lock(mutex);
        return sem_wait(&semaphore);
    });
    runtime.waitUntilParked(holder);
    auto cancelled = runtime.spawn([&] {
        const int error = sem_wait(&semaphore) < 0 ? errno : 0;
        const std::lock_guard lock(mutex);
        return error;
    });
    runtime.waitUntilParked(cancelled);
    cancelled.cancel();
    WaitUntil([&] {
        const char* what = cancelled.fiber()->waitsFor();
        return what && what == std::string_view("pthread mutex");
    });
    sem_post(&semaphore);
    CHECK(holder.join() == 0);
    CHECK(cancelled.join() == ECANCELED);
}

TEST_CASE("stop waits for a fiber that a thread is going to post to", "[locks]") {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    bool woken = false;
    std::jthread poster;
    {
        IOManager manager(1, false);
        manager.schedule([&] { woken = sem_wait(&semaphore) == 0; });
        poster = std::jthread([&] { usleep(20'000), sem_post(&semaphore); });
    }
    CHECK(woken);
}

TEST_CASE("locks work under a Scheduler that has no poller", "[locks]") {
    std::mutex mutex;
    int count = 0;
    Scheduler scheduler(1, true);
    for (int i = 0; i < 5; ++i) {
        scheduler.schedule([&] {
            const std::lock_guard lock(mutex);
            const int seen = count;
            usleep(100);
            count = seen + 1;
        });
    }
    scheduler.start();
    scheduler.stop();
    CHECK(count == 5);
}

TEST_CASE("a thread that holds a mutex and waits on a channel blocks no worker", "[locks]") {
    TestRuntime runtime;
    std::mutex mutex;
    Channel<int> channel(1);
    std::unique_lock lock(mutex);
    auto contender = runtime.spawn([&] { const std::lock_guard inner(mutex); });
    auto sender = runtime.spawn([&] { channel.push(1).value(); });
    CHECK(channel.pop().value() == 1);
    lock.unlock();
    contender.join();
    sender.join();
}

TEST_CASE("every post from a signal handler is taken", "[locks]") {
    // ThreadSanitizer holds a signal back for the fiber that it hit, which may never run again.
    if (SYLAR_TSAN) return;
    static sem_t posted;
    static std::atomic<int> posts;
    sem_init(&posted, 0, 0);
    posts = 0;
    const auto previous = std::signal(SIGUSR1, [](int) { sem_post(&posted), ++posts; });
    TestRuntime runtime;
    constexpr int kPosts = 300;
    std::atomic<int> taken{0};
    auto taker = runtime.spawn([&] {
        while (taken < kPosts) taken += sem_wait(&posted) == 0;
    });
    // This keeps the worker inside the wait table, where many of the signals then find it.
    auto churner = runtime.spawn([&] {
        sem_t other;
        sem_init(&other, 0, 0);
        for (int turn = 0; taken < kPosts; ++turn) {
            sem_post(&other), sem_trywait(&other);
            if (turn % 64 == 0) Fiber::YieldToReady();
        }
    });
    for (int sent = 1; sent <= kPosts; ++sent) {
        tgkill(getpid(), runtime.manager().threadIds()[0], SIGUSR1);
        WaitUntil([&] { return taken == sent; });
    }
    taker.join();
    churner.join();
    std::signal(SIGUSR1, previous);
    CHECK(posts == kPosts);
}

TEST_CASE("fibers and threads that wait under locks at random exclude each other", "[locks]") {
    std::timed_mutex mutex;
    std::recursive_mutex recursive;
    std::shared_timed_mutex shared;
    std::array<int, 3> counts{};
    std::array<std::atomic<int>, 3> expected{};
    const auto work = [&](unsigned seed) {
        std::mt19937 random(seed);
        const auto dawdle = [&] {
            random() % 3 ? Fiber::YieldToReady() : void(usleep(random() % 2));
        };
        const auto bump = [&](size_t which) {
            const int seen = counts[which];
            if (random() % 2) dawdle();
            counts[which] = seen + 1;
            ++expected[which];
        };
        for (int round = 0; round < 200; ++round) {
            const auto soon = std::chrono::system_clock::now() + 1us * (random() % 300);
            if (std::unique_lock lock(mutex, std::defer_lock);
                round % 2 ? lock.try_lock_until(soon) : (lock.lock(), true)) {
                bump(0);
                if (round % 5 == 0) {
                    const std::lock_guard outer(recursive), inner(recursive);
                    bump(1);
                }
            }
            if (round % 4 == 0) {
                if (const std::unique_lock lock(shared, soon); lock) bump(2);
            } else if (const std::shared_lock lock(shared); counts[2] == expected[2]) {
                dawdle();
            } else {
                ++expected[2];  // A writer was inside: fail below.
            }
        }
    };
    {
        IOManager manager(3, false);
        for (unsigned seed = 0; seed < 12; ++seed) manager.schedule([&work, seed] { work(seed); });
        const std::jthread first(work, 100), second(work, 101);
    }
    for (size_t which = 0; which < counts.size(); ++which) CHECK(counts[which] == expected[which]);
}

TEST_CASE("a mutex that inherits priority can be waited for before Linux 5.14", "[locks]") {
    CHECK(RunProgram({BinPath("inheriting_mutex")}).exitCode == 0);
}

TEST_CASE("a condition variable keeps its clock under a libc with another layout", "[locks]") {
    CHECK(RunProgram({BinPath("other_condition_layout")}).exitCode == 0);
}

TEST_CASE("a static whose initialiser reaches itself says so", "[locks]") {
    struct Loop {
        static int Value(int depth) {
            static const int value = depth > 0 ? Value(depth - 1) : 0;
            return value;
        }
    };
    const Outcome outcome = RunForked([] { Loop::Value(1); });
    CHECK(outcome.signal == SIGABRT);
    CHECK_THAT(outcome.err + outcome.out, Containing("has reached itself"));
}

}  // namespace sylar::test
