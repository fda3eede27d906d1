// Switching, tasks, timers, stealing and the cost of a parked fiber.
#include <boost/fiber/all.hpp>

#include "sylar/iomanager.h"
#include "sylar/sync/wait_group.h"
#include "tests/bench/bench.h"
#include "tests/support/memory.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace sylar::bench {
namespace {

/// Runs `body` on a fiber of an IOManager that has only this thread.
template <class Body>
void OnFiber(Body body) {
    IOManager manager;
    manager.schedule([&] { body(manager); });
}

Measure YieldOnSylar(int fibers) {
    return Timed([fibers](benchmark::State& state) {
        bool stop = false;
        OnFiber([&](IOManager& manager) {
            for (int i = 1; i < fibers; ++i) {
                manager.schedule([&] {
                    while (!stop) Fiber::YieldToReady();
                });
            }
            Fiber::YieldToReady();
            for ([[maybe_unused]] auto turn : state) Fiber::YieldToReady();
            stop = true;
        });
        state.SetItemsProcessed(state.iterations() * fibers);
    });
}

Measure YieldOnBoost(int fibers) {
    return Timed([fibers](benchmark::State& state) {
        bool stop = false;
        std::vector<boost::fibers::fiber> others;
        for (int i = 1; i < fibers; ++i) {
            others.emplace_back([&] {
                while (!stop) boost::this_fiber::yield();
            });
        }
        boost::this_fiber::yield();
        for ([[maybe_unused]] auto turn : state) boost::this_fiber::yield();
        stop = true;
        for (auto& other : others) other.join();
        state.SetItemsProcessed(state.iterations() * fibers);
    });
}

/// The first batches, in which the pools of stacks grow, are not timed.
template <class Batch>
void TimeBatches(benchmark::State& state, int size, Batch batch) {
    for (int round = 0; round < 3; ++round) batch();
    for ([[maybe_unused]] auto turn : state) batch();
    state.SetItemsProcessed(state.iterations() * size);
}

/// A task that yields keeps its stack while the rest of its batch starts.
template <int kBatch, bool kYields>
void TasksOnSylar(benchmark::State& state) {
    OnFiber([&](IOManager& manager) {
        TimeBatches(state, kBatch, [&] {
            int done = 0;
            for (int i = 0; i < kBatch; ++i) {
                manager.schedule([&done] {
                    if (kYields) Fiber::YieldToReady();
                    ++done;
                });
            }
            while (done < kBatch) Fiber::YieldToReady();
        });
    });
}

template <int kBatch, bool kYields>
void TasksOnBoost(benchmark::State& state) {
    boost::fibers::pooled_fixedsize_stack stacks;
    TimeBatches(state, kBatch, [&] {
        int done = 0;
        for (int i = 0; i < kBatch; ++i) {
            boost::fibers::fiber(std::allocator_arg, stacks, [&done] {
                if (kYields) boost::this_fiber::yield();
                ++done;
            }).detach();
        }
        while (done < kBatch) boost::this_fiber::yield();
    });
}

void TimersOnSylar(benchmark::State& state) {
    // A server has threads, and so pays for atomic reference counts.
    IOManager manager(1, false);
    manager.schedule([&] {
        const auto delay = [](uint64_t i) { return 60'000 + i * 7919 % 60'000; };
        std::vector<Timer::ptr> pending;
        for (uint64_t i = 0; i < 100'000; ++i) pending.push_back(manager.addTimer(delay(i), [] {}));
        uint64_t round = 0;
        for ([[maybe_unused]] auto turn : state) manager.addTimer(delay(++round), [] {})->cancel();
        for (const Timer::ptr& timer : pending) timer->cancel();
    });
}

double NumberPrintedBy(const test::Outcome& run) {
    if (run.exitCode != 0) throw std::runtime_error("the measurement failed: " + run.err);
    return std::stod(run.out);
}

double TimersOnGo() {
    return NumberPrintedBy(
        test::RunProgram({"go", "run", test::SourcePath("tests/bench/timer_reference.go")}));
}

Measure CpuBoundTasks(size_t workers) {
    return [workers] {
        const auto start = Clock::now();
        {
            IOManager manager(workers, false);
            manager.schedule([&] {
                for (int task = 0; task < 200; ++task) {
                    manager.schedule([] {
                        uint64_t value = 1;
                        for (int i = 0; i < 300'000; ++i) {
                            benchmark::DoNotOptimize(value = value * value + 3);
                        }
                    });
                }
            });
        }
        return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    };
}

double KibibytesPerParkedFiber() {
    constexpr size_t kFibers = 1'000'000;
    double result = 0;
    OnFiber([&](IOManager& manager) {
        const size_t before = test::MemoryInUse();
        WaitGroup release(1);
        size_t parked = 0;
        for (size_t i = 0; i < kFibers; ++i) {
            manager.schedule([&] { ++parked, std::ignore = release.wait(); });
        }
        Fiber::YieldToReady();
        if (parked == kFibers) result = double(test::MemoryInUse() - before) / kFibers / 1024;
        release.done();
    });
    if (result == 0) throw std::runtime_error("this kernel cannot guard a million stacks");
    return result;
}

const Row kRuntimeRows[] = {
    Row({"Yield, 2 fibers", YieldOnSylar(2), "Boost.Fiber", YieldOnBoost(2), Faster(5, 10)}),
    Row({"Yield, 1,000 fibers", YieldOnSylar(1000), "Boost.Fiber", YieldOnBoost(1000),
         Faster(4, 7)}),
    Row({"Empty task, batches of 1,000", Timed(TasksOnSylar<1000, false>), "Boost.Fiber",
         Timed(TasksOnBoost<1000, false>), Faster(8, 16)}),
    Row({"Task that yields once, bursts of 10,000", Timed(TasksOnSylar<10'000, true>),
         "Boost.Fiber", Timed(TasksOnBoost<10'000, true>)}),
    Row({"Add and cancel a timer, 100,000 pending", Timed(TimersOnSylar), "Go AfterFunc",
         TimersOnGo, Faster(2, 4)}),
    Row({"CPU-bound tasks, two workers", CpuBoundTasks(2), "one worker", CpuBoundTasks(1),
         Faster(1.8, 2), "ms"}),
    Row({.what = "Memory of each of 1,000,000 guarded fibers",
         .ours = KibibytesPerParkedFiber,
         .target = AtMost(5.5, 4.7),
         .unit = "KiB",
         .pairs = 1})};

}  // namespace
}  // namespace sylar::bench
