// What the hooks add to calls that do not wait, and what their waits cost beside a thread's.
#include <dlfcn.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "sylar/base/unique_fd.h"
#include "sylar/sync.h"
#include "tests/bench/bench.h"
#include "tests/support/test_runtime.h"

namespace sylar {
namespace {

using Body = std::function<void(benchmark::State&)>;

bench::Measure OnFiber(const Body& body) {
    return bench::Timed(
        [body](benchmark::State& state) { test::TestRuntime().run([&] { body(state); }); });
}

#define SYLAR_OF_LIBC(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

template <class Lock>
Body LockAndUnlock(int (*lock)(Lock*) noexcept, int (*unlock)(Lock*) noexcept) {
    return [=](benchmark::State& state) {
        Lock object{};
        for (auto _ : state) benchmark::DoNotOptimize(lock(&object) + unlock(&object));
    };
}

/// Runs `body` as two tasks, which are fibers on a fiber and threads on a thread.
void Twice(const std::function<void(int)>& body) {
    if (!IOManager::GetThis()) {
        const std::jthread other(body, 1);
        return body(0);
    }
    auto other = spawn([&] { body(1); });
    body(0);
    other.join();
}

void ConditionRoundTrip(benchmark::State& state) {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    bool running = true;
    Twice([&](int me) {
        for (std::unique_lock lock(mutex); running; changed.notify_one()) {
            changed.wait(lock, [&] { return turn == me; });
            if (me == 0) running = state.KeepRunning();
            turn = 1 - me;
        }
    });
}

/// One task polls `count` descriptors, and another makes the last of them ready.
Body PollRoundTrip(size_t count) {
    return [count](benchmark::State& state) {
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
        std::vector<UniqueFd> events(count);
        std::vector<pollfd> entries(count);
        for (size_t i = 0; i < count; ++i) {
            events[i].reset(eventfd(0, 0));
            entries[i] = {events[i].get(), POLLIN, 0};
        }
        const UniqueFd request(eventfd(0, 0));
        if (!request) throw std::runtime_error("too few descriptors");
        Twice([&](int me) {
            eventfd_t value = 0;
            if (me == 1) {
                while (eventfd_read(request.get(), &value) == 0 && value == 1)
                    eventfd_write(entries.back().fd, 1);
                return;
            }
            for (auto _ : state) {
                eventfd_write(request.get(), 1);
                poll(entries.data(), count, -1);
                eventfd_read(entries.back().fd, &value);
            }
            eventfd_write(request.get(), 2);
        });
    };
}

/// `count` fibers queue for a mutex that each holds across a yield.
Body MutexLine(int count) {
    return [count](benchmark::State& state) {
        std::mutex mutex;
        bool running = true;
        TaskGroup line;
        for (int i = 0; i < count; ++i) {
            line.spawn([&] {
                for (std::unique_lock lock(mutex); running; lock.unlock(), lock.lock()) {
                    running = state.KeepRunning();
                    Fiber::YieldToReady();
                }
            });
        }
        line.wait().value();
    };
}

/// `count` fibers read one eventfd, and another gives them one unit at a time.
Body ReadersOfOneDescriptor(int count) {
    return [count](benchmark::State& state) {
        const UniqueFd work(eventfd(0, EFD_SEMAPHORE));
        Channel<int> done(1);
        TaskGroup readers;
        for (int i = 0; i < count; ++i) {
            readers.spawn([&] {
                for (eventfd_t unit = 0; eventfd_read(work.get(), &unit) == 0 && done.push(1);) {
                }
            });
        }
        SleepFor(std::chrono::milliseconds(10));
        for (auto _ : state) {
            eventfd_write(work.get(), 1);
            done.pop().value();
        }
        readers.cancel();
        std::ignore = readers.wait();
    };
}

bench::Row BesideThreads(const std::string& what, const Body& body) {
    return bench::Row({.what = what,
                       .ours = OnFiber(body),
                       .referenceName = "threads",
                       .reference = bench::Timed(body)});
}

const bench::Row kRows[] = {
    bench::Row({.what = "Hooked pthread mutex, uncontended lock and unlock",
                .ours = OnFiber(LockAndUnlock(pthread_mutex_lock, pthread_mutex_unlock)),
                .referenceName = "libc",
                .reference = OnFiber(LockAndUnlock(SYLAR_OF_LIBC(pthread_mutex_lock),
                                                   SYLAR_OF_LIBC(pthread_mutex_unlock)))}),
    bench::Row({.what = "Hooked pthread rwlock, uncontended read lock and unlock",
                .ours = OnFiber(LockAndUnlock(pthread_rwlock_rdlock, pthread_rwlock_unlock)),
                .referenceName = "libc",
                .reference = OnFiber(LockAndUnlock(SYLAR_OF_LIBC(pthread_rwlock_rdlock),
                                                   SYLAR_OF_LIBC(pthread_rwlock_unlock)))}),
    bench::Row({.what = "Hooked pthread mutex held across a yield, 10 fibers",
                .ours = OnFiber(MutexLine(10))}),
    bench::Row({.what = "Hooked pthread mutex held across a yield, 1,000 fibers",
                .ours = OnFiber(MutexLine(1000))}),
    bench::Row({.what = "Hooked read, 1,000 fibers on one descriptor",
                .ours = OnFiber(ReadersOfOneDescriptor(1000)),
                .referenceName = "1 fiber",
                .reference = OnFiber(ReadersOfOneDescriptor(1))}),
    BesideThreads("Hooked condition variable, round trip", ConditionRoundTrip),
    BesideThreads("Hooked poll of 2 descriptors, round trip", PollRoundTrip(2)),
    BesideThreads("Hooked poll of 100 descriptors, round trip", PollRoundTrip(100)),
    BesideThreads("Hooked poll of 2,000 descriptors, round trip", PollRoundTrip(2000)),
};

}  // namespace
}  // namespace sylar
