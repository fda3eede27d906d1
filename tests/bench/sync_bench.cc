// Channels, mutexes, spawn and offload, beside Boost.Fiber and threads.
#include <boost/fiber/all.hpp>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "sylar/iomanager.h"
#include "sylar/sync.h"
#include "tests/bench/bench.h"

namespace {

using namespace sylar;
using benchmark::State;
using Body = std::function<void()>;

/// Where the two sides of a benchmark run.
enum class Placement { one_worker, two_workers };

struct OnSylar {
    using Mutex = FiberMutex;

    class Pipe {
    public:
        explicit Pipe(size_t capacity) : m_channel(capacity) {}
        void push(int item) { m_channel.push(item); }
        bool pop() { return bool(m_channel.pop()); }
        void close() { m_channel.close(); }

    private:
        Channel<int> m_channel;
    };

    static void Yield() { Fiber::YieldToReady(); }
    static void SpawnAndJoin() {
        spawn([] {}).join();
    }

    static void Run(Placement placement, const Body& timed, const Body& partner) {
        IOManager workers(placement == Placement::one_worker ? 1 : 2);
        workers.schedule(partner, workers.threadIds().back());
        workers.schedule(timed, GetThreadId());
    }
};

struct OnBoost {
    using Mutex = boost::fibers::mutex;

    class Pipe {
    public:
        // It holds one item less than its size, which must be a power of two.
        explicit Pipe(size_t capacity) : m_channel(capacity + 1) {}
        void push(int item) { m_channel.push(item); }
        bool pop() {
            int item = 0;
            return m_channel.pop(item) == boost::fibers::channel_op_status::success;
        }
        void close() { m_channel.close(); }

    private:
        boost::fibers::buffered_channel<int> m_channel;
    };

    static void Yield() { boost::this_fiber::yield(); }
    static void SpawnAndJoin() {
        static boost::fibers::pooled_fixedsize_stack stacks;
        boost::fibers::fiber(std::allocator_arg, stacks, [] {}).join();
    }

    static void Run(Placement placement, const Body& timed, const Body& partner) {
        if (placement == Placement::two_workers) {
            const std::jthread other([&] { boost::fibers::fiber(partner).join(); });
            boost::fibers::fiber(timed).join();
        } else {
            boost::fibers::fiber other(partner);
            boost::fibers::fiber(timed).join();
            other.join();
        }
    }
};

/// The least that a round trip between two cores can cost: one cache line goes each way.
void RoundTripBySpinning(State& state) {
    alignas(128) std::atomic<uint64_t> asked{0};
    alignas(128) std::atomic<uint64_t> answered{0};
    const std::jthread partner([&](const std::stop_token& stop) {
        for (uint64_t seen = 0; !stop.stop_requested();) {
            if (asked != seen) answered.store(++seen, std::memory_order_release);
        }
    });
    uint64_t round = 0;
    for (auto _ : state) {
        asked.store(++round, std::memory_order_release);
        while (answered != round) {
        }
    }
}

template <class On, Placement kPlacement>
void RoundTrip(State& state) {
    typename On::Pipe there(1), back(1);
    const auto ask = [&] {
        for (auto _ : state) {
            there.push(1);
            back.pop();
        }
        there.close();
    };
    On::Run(kPlacement, ask, [&] {
        while (there.pop()) back.push(1);
    });
}

template <class On, Placement kPlacement>
void Stream(State& state) {
    typename On::Pipe pipe(1023);
    const auto produce = [&] {
        for (auto _ : state) pipe.push(1);
        pipe.close();
    };
    On::Run(kPlacement, produce, [&] {
        while (pipe.pop()) {
        }
    });
}

template <class On>
void LockAlone(State& state) {
    typename On::Mutex mutex;
    const auto lock = [&] {
        for (auto _ : state) const std::lock_guard held(mutex);
    };
    On::Run(Placement::one_worker, lock, [] {});
}

/// Counts both sides' turns, since an unfair mutex lets one side starve the other.
template <class On, Placement kPlacement>
void LockContended(State& state) {
    typename On::Mutex mutex;
    int64_t turns = 0;
    bool done = false;
    const auto turn = [&](bool last) {
        const std::lock_guard held(mutex);
        if constexpr (kPlacement == Placement::one_worker) On::Yield();
        if (last) state.SetItemsProcessed(turns);
        ++turns;
        return !(done |= last);
    };
    const auto timed = [&] {
        for (auto _ : state) turn(false);
        turn(true);
    };
    On::Run(kPlacement, timed, [&] {
        for (auto left = state.max_iterations; left > 0 && turn(false);) --left;
    });
}

template <class On>
void SpawnAndJoin(State& state) {
    const auto loop = [&] {
        for (auto _ : state) On::SpawnAndJoin();
    };
    On::Run(Placement::one_worker, loop, [] {});
}

void OffloadOnSylar(State& state) {
    const auto loop = [&] {
        for (auto _ : state) benchmark::DoNotOptimize(Offload([] { return 1; }).value());
    };
    OnSylar::Run(Placement::one_worker, loop, [] {});
}

/// The usual pool: a thread that is already running, a condition variable and a future.
void OffloadOnThreads(State& state) {
    std::mutex mutex;
    std::condition_variable_any queued;
    std::deque<std::packaged_task<int()>> jobs;
    const std::jthread pool([&](const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (queued.wait(lock, stop, [&] { return !jobs.empty(); })) {
            auto job = std::move(jobs.front());
            jobs.pop_front();
            lock.unlock();
            job();
            lock.lock();
        }
    });
    for (auto _ : state) {
        std::unique_lock lock(mutex);
        std::future<int> result = jobs.emplace_back([] { return 1; }).get_future();
        lock.unlock();
        queued.notify_one();
        benchmark::DoNotOptimize(result.get());
    }
}

bench::RowSpec BesideBoost(std::string what, void (*ours)(State&), void (*boost)(State&),
                           bench::Target target = bench::Faster(1)) {
    return {std::move(what), bench::Timed(ours), "Boost.Fiber", bench::Timed(boost), target};
}

constexpr auto kOne = Placement::one_worker, kTwo = Placement::two_workers;

const bench::Row kRows[] = {
    bench::Row(BesideBoost("Channel round trip, one worker", RoundTrip<OnSylar, kOne>,
                           RoundTrip<OnBoost, kOne>, bench::Faster(3, 5))),
    bench::Row(BesideBoost("Channel round trip, two workers", RoundTrip<OnSylar, kTwo>,
                           RoundTrip<OnBoost, kTwo>, bench::Faster(10, 40))),
    bench::Row({.what = "The same, beside the limit",
                .ours = bench::Timed(RoundTrip<OnSylar, kTwo>),
                .referenceName = "two spinners",
                .reference = bench::Timed(RoundTripBySpinning),
                .target = bench::AtMost(0)}),
    bench::Row(BesideBoost("Channel stream, one worker", Stream<OnSylar, kOne>,
                           Stream<OnBoost, kOne>, {})),
    bench::Row(BesideBoost("Channel stream, two workers", Stream<OnSylar, kTwo>,
                           Stream<OnBoost, kTwo>, {})),
    bench::Row(BesideBoost("Mutex, uncontended", LockAlone<OnSylar>, LockAlone<OnBoost>)),
    bench::Row(BesideBoost("Mutex, held across a yield", LockContended<OnSylar, kOne>,
                           LockContended<OnBoost, kOne>)),
    bench::Row(BesideBoost("Mutex, contended by two workers", LockContended<OnSylar, kTwo>,
                           LockContended<OnBoost, kTwo>)),
    bench::Row(BesideBoost("Spawn and join", SpawnAndJoin<OnSylar>, SpawnAndJoin<OnBoost>)),
    bench::Row({.what = "Offload an empty call",
                .ours = bench::Timed(OffloadOnSylar),
                .referenceName = "a thread pool",
                .reference = bench::Timed(OffloadOnThreads),
                .target = bench::Faster(1)}),
};

}  // namespace
