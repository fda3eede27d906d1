// Figures of your own for /metrics:
//
//   sylar::Counter& orders = sylar::MetricsMgr::GetInstance()->counter("orders_total", "Orders");
//   orders.add();
//
// Any fiber or thread may call anything here. Updates take no lock and never park.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "sylar/app/metrics_writer.h"
#include "sylar/base/spinlock.h"
#include "sylar/http/thread_shards.h"

namespace sylar {

/// A count that only grows. Threads do not contend for it.
class Counter {
public:
    void add(uint64_t amount = 1) noexcept {
        m_shards.local().fetch_add(amount, std::memory_order_relaxed);
    }
    uint64_t value() const noexcept;

private:
    mutable http::detail::ThreadShards<std::atomic<uint64_t>> m_shards;
};

/// A level that goes up and down.
class Gauge {
public:
    void set(double level) noexcept { m_level.store(level, std::memory_order_relaxed); }
    void add(double change) noexcept { m_level.fetch_add(change, std::memory_order_relaxed); }
    double value() const noexcept { return m_level.load(std::memory_order_relaxed); }

private:
    std::atomic<double> m_level{0};
};

/// Counts values, such as durations in seconds, by the first bound that they do not exceed.
class Histogram {
public:
    static constexpr size_t kMostBounds = 30;

    /// Throws `std::invalid_argument` for more than `kMostBounds`.
    explicit Histogram(std::vector<double> bounds);

    /// NaN is ignored.
    void observe(double value) noexcept;

    const std::vector<double>& bounds() const noexcept { return m_bounds; }
    /// One for each bound, and one for the values beyond them all.
    std::vector<uint64_t> counts() const;
    double sum() const noexcept;

private:
    struct Tally {
        std::atomic<uint64_t> counts[kMostBounds + 1];
        std::atomic<double> sum;
    };

    const std::vector<double> m_bounds;
    mutable http::detail::ThreadShards<Tally> m_shards;
};

class Metrics {
public:
    using Collector = std::function<void(MetricsWriter&)>;

    /// The metric with this name and these labels, made on first use, which also fixes its help and
    /// bounds. It is never destroyed, so keep the reference, and do not take label values from
    /// clients: a counter takes 2 KiB and a histogram 8. These never park, and throw
    /// `std::invalid_argument` for what `MetricsWriter` refuses.
    Counter& counter(const std::string& name, const std::string& help,
                     const MetricLabels& labels = {});
    Gauge& gauge(const std::string& name, const std::string& help, const MetricLabels& labels = {});
    Histogram& histogram(const std::string& name, const std::string& help,
                         const std::vector<double>& bounds, const MetricLabels& labels = {});

    /// For figures that are kept elsewhere: `collector` runs at each scrape, on the scraping fiber,
    /// and may park. An exception from it is logged.
    void addCollector(Collector collector);

    /// Writes every metric, and runs every collector. It parks if one of those does.
    void collect(MetricsWriter& writer) const;

private:
    using Metric = std::variant<Counter*, Gauge*, Histogram*>;

    template <class Kind, class... Arguments>
    Kind& obtain(const std::string& name, const std::string& help, MetricLabels labels,
                 const Arguments&... arguments);

    mutable Spinlock m_lock;  // Guards all that follows.
    std::map<std::string, std::map<MetricLabels, Metric>> m_metrics;
    MetricsWriter m_firstOfEachName;  // It refuses a name that clashes with an earlier one.
    std::vector<std::shared_ptr<const Collector>> m_collectors;  // One for each metric, too.
};

/// The one of the process, for every module too, whatever symbols that hides.
struct MetricsMgr {
    static Metrics* GetInstance();
};

}  // namespace sylar
