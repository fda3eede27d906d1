#include "tests/bench/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace sylar::bench {
namespace {

std::vector<RowSpec>& Rows() {
    static std::vector<RowSpec> rows;
    return rows;
}

double Setting(const char* name, double fallback) {
    const char* text = std::getenv(name);
    return text ? std::stod(text) : fallback;
}

class CostReporter : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context&) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        const Run& run = runs.front();
        const auto items = run.counters.find("items_per_second");
        m_nanoseconds =
            items != run.counters.end() ? 1e9 / items->second : run.GetAdjustedRealTime();
    }

    /// 0 if the benchmark gave up with SkipWithError.
    double nanoseconds() const { return m_nanoseconds; }

private:
    double m_nanoseconds = 0;
};

struct Sample {
    double ours;
    double reference;
    double judged;
};

Sample MedianSample(const RowSpec& row) {
    const int pairs = row.pairs ? row.pairs : static_cast<int>(Setting("BENCH_PAIRS", 5));
    std::vector<Sample> samples(std::max(pairs, 1));
    for (Sample& sample : samples) {
        sample.judged = sample.ours = row.ours();
        if (!row.reference) continue;
        sample.reference = row.reference();
        sample.judged = row.target.higherIsBetter ? sample.reference / sample.ours
                                                  : sample.ours / sample.reference;
    }
    std::ranges::sort(samples, {}, &Sample::judged);
    return samples[samples.size() / 2];
}

std::string Verdict(const Target& target, double value) {
    if (target.required == 0) return "";
    const auto meets = [&](double bound) {
        return bound != 0 && (target.higherIsBetter ? value >= bound : value <= bound);
    };
    return fmt::format("required {}{}: {}", target.required,
                       target.aim != 0 ? fmt::format(", aim {}", target.aim) : "",
                       meets(target.aim)        ? "aim met"
                       : meets(target.required) ? "met"
                                                : "MISSED");
}

void Report(const RowSpec& row) {
    const Sample median = MedianSample(row);
    std::string comparison;
    if (row.reference) {
        comparison =
            fmt::format("{:>14} {:>10.1f} {:<3} {:>6.2f}x {}", row.referenceName, median.reference,
                        row.unit, median.judged, row.target.higherIsBetter ? "faster" : "cost");
    }
    fmt::print("{:<48} {:>10.1f} {:<3} {:<44} {}\n", row.what, median.ours, row.unit, comparison,
               Verdict(row.target, median.judged));
    std::fflush(stdout);
}

void RunPlainBenchmarks(const std::string& filter) {
    std::ostringstream machineAndNoMatchNotes;
    benchmark::ConsoleReporter table(benchmark::ConsoleReporter::OO_None);
    table.SetErrorStream(&machineAndNoMatchNotes);
    benchmark::RunSpecifiedBenchmarks(&table, filter);
}

}  // namespace

Measure Timed(std::function<void(benchmark::State&)> body) {
    return [body = std::move(body)] {
        benchmark::ClearRegisteredBenchmarks();
        benchmark::RegisterBenchmark("timed", body)
            ->UseRealTime()
            ->MinTime(Setting("BENCH_SECONDS", 0.1));
        CostReporter reporter;
        benchmark::RunSpecifiedBenchmarks(&reporter, "timed");
        if (reporter.nanoseconds() <= 0) throw std::runtime_error("the benchmark gave no time");
        return reporter.nanoseconds();
    };
}

Row::Row(RowSpec spec) { Rows().push_back(std::move(spec)); }

}  // namespace sylar::bench

int main(int argc, char** argv) {
    using namespace sylar::bench;
    benchmark::Initialize(&argc, argv);
    const std::string filter = argc > 1 ? argv[1] : "";
    RunPlainBenchmarks(filter);
    int status = EXIT_SUCCESS;
    for (const RowSpec& row : Rows()) {
        if (row.what.find(filter) == std::string::npos) continue;
        try {
            Report(row);
        } catch (const std::exception& error) {
            fmt::print(stderr, "{}: {}\n", row.what, error.what());
            status = EXIT_FAILURE;
        }
    }
    return status;
}
