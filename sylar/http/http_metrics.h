#pragma once

#include <array>
#include <memory>

#include "sylar/http/record.h"

namespace sylar::http {

/// An observer that counts requests and their latency. Copies share their counters, so keep one and
/// give one to `HttpServer::addObserver`. Any thread may call it, and it takes no lock.
class HttpMetrics {
public:
    /// The inclusive upper bounds of the latency buckets, in microseconds.
    static constexpr std::array<int64_t, 16> kBucketBounds = {
        100,    250,     500,     1'000,   2'500,     5'000,     10'000,    25'000,
        50'000, 100'000, 250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000};

    struct Totals {
        uint64_t requests = 0;
        /// By the first digit of the status: `byClass[2]` counts 2xx.
        std::array<uint64_t, 10> byClass{};
        /// Each request is in one bucket. The last is for those beyond all the bounds.
        std::array<uint64_t, kBucketBounds.size() + 1> byLatency{};
        Clock::duration totalLatency{};
        uint64_t bodyBytes = 0;
    };

    HttpMetrics();

    void operator()(const HttpRecord& record) const noexcept;

    /// A request that is being counted at this moment may be in some figures and not in others.
    Totals totals() const noexcept;

private:
    struct Counters;

    std::shared_ptr<Counters> m_counters;
};

}  // namespace sylar::http
