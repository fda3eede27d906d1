// Reading settings, and loading them against yaml-cpp's bare parse of the same text.
#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "sylar/config.h"
#include "tests/bench/bench.h"

namespace sylar {
namespace {

struct Backend {
    std::string host;
    int port = 0;

    void describe(ConfigFields& fields) {
        fields.required("host", host);
        fields.optional("port", port, {.min = 1, .max = 65535});
    }
    bool operator==(const Backend&) const = default;
};

const auto g_number = Config::Lookup("bench.number", 1);
const auto g_backends = Config::Lookup("bench.backends", std::map<std::string, Backend>());

std::string BackendsYaml(int count) {
    std::string yaml = "bench:\n  backends:\n";
    for (int i = 0; i < count; ++i) {
        yaml += fmt::format("    b{0}:\n      host: host{0}.test\n      port: {1}\n", i, i + 1);
    }
    return yaml;
}

bench::Row LoadRow(int count) {
    const auto load = [count](benchmark::State& state) {
        const std::string yaml = BackendsYaml(count);
        for (auto _ : state) {
            if (!Config::LoadFromString(yaml)) throw std::runtime_error("the load failed");
        }
        state.SetItemsProcessed(state.iterations() * count);
    };
    const auto parse = [count](benchmark::State& state) {
        const std::string yaml = BackendsYaml(count);
        for (auto _ : state) benchmark::DoNotOptimize(YAML::Load(yaml));
        state.SetItemsProcessed(state.iterations() * count);
    };
    return bench::Row({.what = fmt::format("Load a map of {} structs, each", count),
                       .ours = bench::Timed(load),
                       .referenceName = "YAML::Load",
                       .reference = bench::Timed(parse),
                       .pairs = 3});
}

void ReadNumber(benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(g_number->getValue());
}

void ReadSnapshot(benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(g_backends->getSnapshot());
}

const bench::Row kRows[] = {
    bench::Row({.what = "Read a number setting", .ours = bench::Timed(ReadNumber)}),
    bench::Row({.what = "Read a map setting's snapshot", .ours = bench::Timed(ReadSnapshot)}),
    LoadRow(10),
    LoadRow(10'000),
};

}  // namespace
}  // namespace sylar
