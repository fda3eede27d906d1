#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace sylar {

/// Label names and their values. A value may be any text.
using MetricLabels = std::map<std::string, std::string>;

/// Gathers samples, in any order, into Prometheus' text format. It is for one thread at a time,
/// and never parks.
///
/// Each call throws `std::invalid_argument`, and adds nothing, for a name that Prometheus would
/// refuse, for one that has been written as another kind or is part of a histogram, and for a
/// sample that it has already.
class MetricsWriter {
public:
    /// A count that only grows. Its name should end in "_total".
    void counter(std::string_view name, std::string_view help, double value,
                 const MetricLabels& labels = {});
    void gauge(std::string_view name, std::string_view help, double value,
               const MetricLabels& labels = {});

    /// `counts[i]` observations were above the bound before and at most `bounds[i]`. One more count
    /// follows, for those beyond all bounds.
    void histogram(std::string_view name, std::string_view help, std::span<const double> bounds,
                   std::span<const uint64_t> counts, double sum, const MetricLabels& labels = {});

    std::string text() const;

private:
    struct Family {
        std::string_view kind;
        std::string help;
        std::map<std::string, std::string> linesByLabels;
    };

    void add(std::string_view name, std::string_view kind, std::string_view help,
             const std::string& series, std::string lines);
    void requireNoClash(std::string_view name, std::string_view kind) const;

    std::map<std::string, Family, std::less<>> m_families;
};

}  // namespace sylar
