#include "sylar/app/metrics.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sylar/base/exception_text.h"
#include "sylar/base/singleton.h"
#include "sylar/log/logger.h"

namespace sylar {
namespace {

template <class Kind>
void WriteMetric(MetricsWriter& writer, const std::string& name, const std::string& help,
                 const MetricLabels& labels, const Kind& metric) {
    if constexpr (std::is_same_v<Kind, Counter>) {
        writer.counter(name, help, static_cast<double>(metric.value()), labels);
    } else if constexpr (std::is_same_v<Kind, Gauge>) {
        writer.gauge(name, help, metric.value(), labels);
    } else {
        writer.histogram(name, help, metric.bounds(), metric.counts(), metric.sum(), labels);
    }
}

}  // namespace

Metrics* MetricsMgr::GetInstance() { return Singleton<Metrics>::GetInstance(); }

uint64_t Counter::value() const noexcept {
    uint64_t total = 0;
    for (const auto& shard : m_shards) total += shard.load(std::memory_order_relaxed);
    return total;
}

Histogram::Histogram(std::vector<double> bounds) : m_bounds(std::move(bounds)) {
    if (m_bounds.size() <= kMostBounds) return;
    throw std::invalid_argument(fmt::format("a histogram has at most {} bounds", kMostBounds));
}

void Histogram::observe(double value) noexcept {
    if (std::isnan(value)) return;
    Tally& tally = m_shards.local();
    const auto bucket = std::ranges::lower_bound(m_bounds, value) - m_bounds.begin();
    tally.counts[bucket].fetch_add(1, std::memory_order_relaxed);
    tally.sum.fetch_add(value, std::memory_order_relaxed);
}

std::vector<uint64_t> Histogram::counts() const {
    std::vector<uint64_t> counts(m_bounds.size() + 1);
    for (const Tally& tally : m_shards) {
        for (size_t i = 0; i < counts.size(); ++i) counts[i] += tally.counts[i];
    }
    return counts;
}

double Histogram::sum() const noexcept {
    double sum = 0;
    for (const Tally& tally : m_shards) sum += tally.sum;
    return sum;
}

template <class Kind, class... Arguments>
Kind& Metrics::obtain(const std::string& name, const std::string& help, MetricLabels labels,
                      const Arguments&... arguments) {
    // To Prometheus, an empty value is no label.
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    const Spinlock::Lock lock(m_lock);
    const auto family = m_metrics.find(name);
    if (family != m_metrics.end()) {
        if (!std::holds_alternative<Kind*>(family->second.begin()->second)) {
            throw std::invalid_argument(name + " is a metric of another kind");
        }
        const auto known = family->second.find(labels);
        if (known != family->second.end()) return *std::get<Kind*>(known->second);
    }
    const auto metric = std::make_shared<Kind>(arguments...);
    const auto collector = std::make_shared<const Collector>(
        [=](MetricsWriter& writer) { WriteMetric(writer, name, help, labels, *metric); });
    MetricsWriter trial;
    (*collector)(family == m_metrics.end() ? m_firstOfEachName : trial);
    m_collectors.push_back(collector);
    m_metrics[name].emplace(labels, metric.get());
    return *metric;
}

Counter& Metrics::counter(const std::string& name, const std::string& help,
                          const MetricLabels& labels) {
    return obtain<Counter>(name, help, labels);
}

Gauge& Metrics::gauge(const std::string& name, const std::string& help,
                      const MetricLabels& labels) {
    return obtain<Gauge>(name, help, labels);
}

Histogram& Metrics::histogram(const std::string& name, const std::string& help,
                              const std::vector<double>& bounds, const MetricLabels& labels) {
    return obtain<Histogram>(name, help, labels, bounds);
}

void Metrics::addCollector(Collector collector) {
    auto shared = std::make_shared<const Collector>(std::move(collector));
    const Spinlock::Lock lock(m_lock);
    m_collectors.push_back(std::move(shared));
}

void Metrics::collect(MetricsWriter& writer) const {
    Spinlock::Lock lock(m_lock);
    const auto collectors = m_collectors;
    lock.unlock();
    for (const auto& collector : collectors) {
        try {
            (*collector)(writer);
        } catch (...) {
            SYLAR_LOG_ERROR(SystemLogger())
                << "a metric is left out: " << detail::DescribeException();
        }
    }
}

}  // namespace sylar
