// The harness for benchmarks that run inside one process; harness.py is the one for servers.
//
// Absolute times drift between machines and minutes, so a figure is a ratio to a reference that is
// measured in turn with ours. Each NAME_bench.cc here becomes bin/NAME_bench, with this harness's
// main, the hooks, Google Benchmark, spdlog, Boost.Fiber and tests/support. It declares its rows:
//
//     void YieldOnSylar(benchmark::State& state) { ... for (auto _ : state) ... }
//     void YieldOnBoost(benchmark::State& state) { ... }
//
//     const bench::Row kYield({.what = "Yield, 2 fibers",
//                              .ours = bench::Timed(YieldOnSylar),
//                              .referenceName = "Boost.Fiber",
//                              .reference = bench::Timed(YieldOnBoost),
//                              .target = bench::Faster(5, 10)});
//
// `NAME_bench TEXT` runs only the rows whose name holds TEXT. BENCH_PAIRS (5) sets the number of
// measurements a side, BENCH_SECONDS (0.1) the least length of each. A plain BENCHMARK() is run
// first and shown in Google Benchmark's own table.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace sylar::bench {

/// Measures once and gives the result in the row's unit. Throws if the work went wrong.
using Measure = std::function<double()>;

/// Wall-clock nanoseconds for one iteration of `body`, or one item if it calls SetItemsProcessed.
Measure Timed(std::function<void(benchmark::State&)> body);

/// What a row must reach, and what we hope for; 0 is no such figure. A row with a reference is
/// judged by its ratio, and one without by its own value.
struct Target {
    bool higherIsBetter = true;
    double required = 0;
    double aim = 0;
};

/// The reference's cost divided by ours is at least this.
constexpr Target Faster(double required, double aim = 0) { return {true, required, aim}; }
constexpr Target AtLeast(double required, double aim = 0) { return {true, required, aim}; }

/// Our cost divided by the reference's, or our value, is at most this.
constexpr Target AtMost(double required, double aim = 0) { return {false, required, aim}; }

struct RowSpec {
    std::string what;
    Measure ours;
    std::string referenceName = {};
    Measure reference = {};
    Target target = {};
    std::string unit = "ns";
    int pairs = 0;  ///< Overrides BENCH_PAIRS, for a row that is slow or always the same.
};

/// Adds a row to the program's table.
struct Row {
    explicit Row(RowSpec spec);
};

}  // namespace sylar::bench
