#include "sylar/app/metrics_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sylar/base/text.h"
#include "sylar/log/escape.h"

namespace sylar {
namespace {

constexpr std::string_view kHistogramKind = "histogram";

void RequireMetricName(std::string_view name) {
    const auto allowed = [](char c) {
        return (ToLower(c) >= 'a' && ToLower(c) <= 'z') || (c >= '0' && c <= '9') || c == '_';
    };
    if (!name.empty() && name[0] > '9' && !name.starts_with("__") &&
        std::ranges::all_of(name, allowed)) {
        return;
    }
    throw std::invalid_argument(fmt::format(
        "\"{}\" is no name for a metric or label: use letters, digits and underscores", name));
}

// A scrape that holds one byte which is not UTF-8 is refused as a whole.
std::string EscapeMetricText(std::string_view text, bool quotesToo) {
    std::string escaped;
    while (!text.empty()) {
        const size_t length = (text[0] & 0x80) ? detail::Utf8Length(text) : 1;
        if (length == 0) {
            escaped += "\uFFFD";
        } else if (text[0] == '\n') {
            escaped += "\\n";
        } else {
            if (text[0] == '\\' || (text[0] == '"' && quotesToo)) escaped += '\\';
            escaped += text.substr(0, length);
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return escaped;
}

std::string FormatMetricValue(double value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
    return fmt::format("{}", value);
}

// The text between the braces. To Prometheus, an empty value is no label.
std::string FormatLabels(const MetricLabels& labels) {
    std::string text;
    for (const auto& [name, value] : labels) {
        RequireMetricName(name);
        if (value.empty()) continue;
        if (!text.empty()) text += ',';
        text.append(name).append("=\"").append(EscapeMetricText(value, true)).append("\"");
    }
    return text;
}

std::string FormatSample(std::string_view name, std::string_view suffix, std::string_view labels,
                         double value) {
    std::string line(name);
    line += suffix;
    if (!labels.empty()) line.append("{").append(labels).append("}");
    return line.append(" ").append(FormatMetricValue(value)).append("\n");
}

}  // namespace

void MetricsWriter::counter(std::string_view name, std::string_view help, double value,
                            const MetricLabels& labels) {
    const std::string series = FormatLabels(labels);
    add(name, "counter", help, series, FormatSample(name, "", series, value));
}

void MetricsWriter::gauge(std::string_view name, std::string_view help, double value,
                          const MetricLabels& labels) {
    const std::string series = FormatLabels(labels);
    add(name, "gauge", help, series, FormatSample(name, "", series, value));
}

void MetricsWriter::histogram(std::string_view name, std::string_view help,
                              std::span<const double> bounds, std::span<const uint64_t> counts,
                              double sum, const MetricLabels& labels) {
    const bool rising = std::ranges::adjacent_find(bounds, std::greater_equal()) == bounds.end() &&
                        std::ranges::all_of(bounds, [](double x) { return std::isfinite(x); });
    if (!rising || counts.size() != bounds.size() + 1 || labels.contains("le")) {
        throw std::invalid_argument(fmt::format(
            "{} needs finite, rising bounds, one more count than bounds, and no label \"le\"",
            name));
    }
    const std::string series = FormatLabels(labels);
    const std::string beforeBound = series + (series.empty() ? "le=\"" : ",le=\"");
    std::string lines;
    double total = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
        total += static_cast<double>(counts[i]);
        const std::string bound = FormatMetricValue(i < bounds.size() ? bounds[i] : INFINITY);
        lines += FormatSample(name, "_bucket", beforeBound + bound + '"', total);
    }
    lines += FormatSample(name, "_sum", series, sum) + FormatSample(name, "_count", series, total);
    add(name, kHistogramKind, help, series, std::move(lines));
}

// A histogram "x" has the samples "x_bucket", "x_sum" and "x_count".
void MetricsWriter::requireNoClash(std::string_view name, std::string_view kind) const {
    for (const std::string_view suffix : {"_bucket", "_sum", "_count"}) {
        auto other = m_families.end();
        if (kind == kHistogramKind) other = m_families.find(std::string(name).append(suffix));
        if (name.ends_with(suffix)) {
            const auto stem = m_families.find(name.substr(0, name.size() - suffix.size()));
            if (stem != m_families.end() && stem->second.kind == kHistogramKind) other = stem;
        }
        if (other == m_families.end()) continue;
        throw std::invalid_argument(
            fmt::format("{} and {} would have samples of the same name", name, other->first));
    }
}

void MetricsWriter::add(std::string_view name, std::string_view kind, std::string_view help,
                        const std::string& series, std::string lines) {
    auto family = m_families.find(name);
    if (family == m_families.end()) {
        RequireMetricName(name);
        requireNoClash(name, kind);
        family = m_families.emplace(name, Family{kind, EscapeMetricText(help, false), {}}).first;
    }
    if (family->second.kind != kind) {
        throw std::invalid_argument(fmt::format("{} is a {} already", name, family->second.kind));
    }
    if (!family->second.linesByLabels.emplace(series, std::move(lines)).second) {
        throw std::invalid_argument(fmt::format("{}{{{}}} has been written already", name, series));
    }
}

std::string MetricsWriter::text() const {
    std::string text;
    for (const auto& [name, family] : m_families) {
        text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help, family.kind);
        for (const auto& [labels, lines] : family.linesByLabels) text += lines;
    }
    return text;
}

}  // namespace sylar
