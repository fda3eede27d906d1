#include "sylar/http/http_metrics.h"

#include <numeric>

#include "sylar/http/thread_shards.h"

namespace sylar::http {

struct HttpMetrics::Counters {
    struct OfThread {
        std::atomic<uint64_t> byClass[10];
        std::atomic<uint64_t> byLatency[kBucketBounds.size() + 1];
        std::atomic<Clock::rep> latency;
        std::atomic<uint64_t> bodyBytes;
    };

    detail::ThreadShards<OfThread> shards;
};

HttpMetrics::HttpMetrics() : m_counters(std::make_shared<Counters>()) {}

void HttpMetrics::operator()(const HttpRecord& record) const noexcept {
    const int64_t micros = std::chrono::ceil<std::chrono::microseconds>(record.elapsed).count();
    const auto* bound = std::lower_bound(kBucketBounds.begin(), kBucketBounds.end(), micros);
    Counters::OfThread& own = m_counters->shards.local();
    ++own.byClass[ToCode(record.response.getStatus()) / 100 % 10];
    ++own.byLatency[bound - kBucketBounds.begin()];
    own.latency += record.elapsed.count();
    own.bodyBytes += record.bodySize;
}

HttpMetrics::Totals HttpMetrics::totals() const noexcept {
    Totals totals;
    for (const Counters::OfThread& shard : m_counters->shards) {
        for (size_t i = 0; i < totals.byClass.size(); ++i) totals.byClass[i] += shard.byClass[i];
        for (size_t i = 0; i < totals.byLatency.size(); ++i) {
            totals.byLatency[i] += shard.byLatency[i];
        }
        totals.totalLatency += Clock::duration(shard.latency.load());
        totals.bodyBytes += shard.bodyBytes;
    }
    totals.requests =
        std::accumulate(totals.byLatency.begin(), totals.byLatency.end(), uint64_t{0});
    return totals;
}

}  // namespace sylar::http
