#include "sylar/metrics.h"

#include <cmath>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/log_capture.h"

using namespace sylar;
using namespace sylar::test;

namespace {

std::string Scrape(const Metrics& metrics) {
    MetricsWriter writer;
    metrics.collect(writer);
    return writer.text();
}

}  // namespace

TEST_CASE("samples are grouped by name, and a histogram's buckets add up", "[app]") {
    Metrics metrics;
    metrics.counter("jobs_total", "Jobs.", {{"kind", "b"}}).add(2);
    metrics.gauge("level", "Level.").set(-0.5);
    metrics.counter("jobs_total", "Jobs.", {{"kind", "a"}}).add();
    metrics.counter("jobs_total", "Jobs.", {{"kind", "b"}}).add();
    Histogram& waits = metrics.histogram("wait_seconds", "Waits.", {0.5, 2});
    for (const double value : {0.5, 1.0, 3.0, std::nan("")}) waits.observe(value);
    CHECK(Scrape(metrics) == R"(# HELP jobs_total Jobs.
# TYPE jobs_total counter
jobs_total{kind="a"} 1
jobs_total{kind="b"} 3
# HELP level Level.
# TYPE level gauge
level -0.5
# HELP wait_seconds Waits.
# TYPE wait_seconds histogram
wait_seconds_bucket{le="0.5"} 1
wait_seconds_bucket{le="2"} 2
wait_seconds_bucket{le="+Inf"} 3
wait_seconds_sum 4.5
wait_seconds_count 3
)");
}

TEST_CASE("any text is safe as a label's value or as help", "[app]") {
    MetricsWriter writer;
    writer.gauge("x", "a\\b\n\"c\"", NAN, {{"l", "\"} 1\nforged 2 \\ é\xff"}});
    CHECK(writer.text() ==
          "# HELP x a\\\\b\\n\"c\"\n# TYPE x gauge\n"
          "x{l=\"\\\"} 1\\nforged 2 \\\\ é\uFFFD\"} NaN\n");
}

TEST_CASE("what Prometheus would refuse is refused when it is registered", "[app]") {
    Metrics metrics;
    metrics.counter("taken", "");
    for (const char* name : {"", "9lives", "with space", "__own", "taken"}) {
        CHECK_THROWS_AS(metrics.gauge(name, ""), std::invalid_argument);
    }
    CHECK_THROWS_AS(metrics.gauge("x", "", {{"a-b", "c"}}), std::invalid_argument);
    CHECK_THROWS_AS(metrics.histogram("x", "", {1, 1}), std::invalid_argument);
    CHECK_THROWS_AS(metrics.histogram("x", "", {1, INFINITY}), std::invalid_argument);
    CHECK_THROWS_AS(metrics.histogram("x", "", {1}, {{"le", "1"}}), std::invalid_argument);
    CHECK_THROWS_AS(metrics.histogram("x", "", std::vector<double>(31)), std::invalid_argument);
    CHECK(Scrape(metrics) == "# HELP taken \n# TYPE taken counter\ntaken 0\n");
}

TEST_CASE("no two metrics give samples of the same name and labels", "[app]") {
    Metrics metrics;
    CHECK(&metrics.counter("c", "", {{"path", ""}}) == &metrics.counter("c", ""));
    metrics.histogram("a", "", {1});
    metrics.gauge("b_sum", "");
    CHECK_THROWS_WITH(metrics.counter("a_count", ""), Containing("a_count and a would have"));
    CHECK_THROWS_WITH(metrics.histogram("b", "", {1}), Containing("b and b_sum would have"));
    CHECK_NOTHROW(metrics.gauge("c_count", ""));
}

TEST_CASE("a collector that repeats a sample or throws is logged, and spoils no other", "[app]") {
    const LogCapture log("system");
    Metrics metrics;
    metrics.gauge("x", "").set(1);
    metrics.addCollector([](MetricsWriter& writer) { writer.gauge("x", "", 2); });
    metrics.addCollector([](MetricsWriter&) { throw 7; });
    metrics.addCollector([](MetricsWriter& writer) { writer.gauge("y", "", 3); });
    CHECK_THAT(Scrape(metrics),
               Containing("\nx 1\n") && !Containing("x 2") && Containing("\ny 3\n"));
    CHECK_THAT(log.text(), Containing("x{} has been written already"));
}

TEST_CASE("no update is lost among more threads than shards", "[app]") {
    Metrics metrics;
    {
        std::vector<std::jthread> threads(40);
        for (std::jthread& thread : threads) {
            thread = std::jthread([&] {
                for (int i = 0; i < 100; ++i) {
                    metrics.counter("c", "").add();
                    metrics.gauge("g", "").add(1);
                    metrics.histogram("h", "", {1}).observe(1);
                }
            });
        }
    }
    CHECK_THAT(Scrape(metrics), Containing("\nc 4000\n") && Containing("\ng 4000\n") &&
                                    Containing("h_sum 4000\nh_count 4000\n"));
}
