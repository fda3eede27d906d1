#include "sylar/config/reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "sylar/base/text.h"
#include "sylar/log/escape.h"

namespace sylar {
namespace {

constexpr size_t kMostConfigWarnings = 100;
constexpr size_t kLongestShownText = 80;

// Exact only if it is below `limit`. `row` is working memory.
size_t EditDistance(std::string_view a, std::string_view b, size_t limit,
                    std::vector<size_t>& row) {
    while (!a.empty() && !b.empty() && a.front() == b.front()) {
        a.remove_prefix(1);
        b.remove_prefix(1);
    }
    if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= limit) return limit;
    row.resize(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i < row.size(); ++i) {
            const size_t replaced = diagonal + (ToLower(letter) == ToLower(b[i - 1]) ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
        if (std::ranges::min(row) >= limit) return limit;
    }
    return row.back();
}

}  // namespace

std::string detail::DescribeUnknownKey(std::string_view name,
                                       std::span<const std::string_view> known) {
    std::string_view nearest;
    size_t least = SIZE_MAX;
    std::vector<size_t> row;
    for (const std::string_view candidate : known) {
        const size_t distance =
            EditDistance(name.substr(0, kLongestShownText), candidate, least, row);
        if (distance >= least) continue;
        least = distance;
        nearest = candidate;
    }
    if (nearest.empty()) return "unknown key";
    return fmt::format("unknown key; the nearest known one is {}", nearest);
}

std::span<const ConfigNode> ConfigReader::items() const {
    if (!isNull() && m_node.kind != ConfigNode::Kind::list) expected("a list, such as [a, b]");
    return m_node.children();
}

std::span<const ConfigNode> ConfigReader::entries() const {
    if (isNull() || m_node.kind == ConfigNode::Kind::map) return m_node.children();
    const bool hasColon = m_node.text.find(':') != std::string::npos;
    expected(hasColon ? "a map, with a plain space after each key's colon" : "a map");
}

const std::string& ConfigReader::text() const {
    if (!isNull() && m_node.kind != ConfigNode::Kind::scalar) expected("text");
    return m_node.text;
}

std::string_view ConfigReader::word(std::string_view what) const {
    const std::string_view word = Trim(m_node.text);
    if (word.empty()) expected(what);
    return word;
}

bool ConfigReader::boolean() const {
    constexpr std::string_view kWhat = "true or false";
    const std::string name = ToLower(word(kWhat));
    for (const char* yes : {"true", "yes", "on", "y", "1"}) {
        if (name == yes) return true;
    }
    for (const char* no : {"false", "no", "off", "n", "0"}) {
        if (name == no) return false;
    }
    expected(kWhat);
}

size_t ConfigReader::choice(std::span<const std::string_view> names) const {
    for (size_t i = 0; i < names.size(); ++i) {
        if (EqualsIgnoreCase(Trim(m_node.text), names[i])) return i;
    }
    expected(fmt::format("one of {}", fmt::join(names, ", ")));
}

std::string ConfigReader::path() const {
    if (!m_parent) return std::string(m_key);
    const std::string above = m_parent->path();
    if (m_parent->m_node.kind == ConfigNode::Kind::list) {
        return fmt::format("{}[{}]", above, &m_node - m_parent->m_node.children().data());
    }
    return above.empty() ? m_node.key : fmt::format("{}.{}", above, m_node.key);
}

std::string ConfigReader::message(std::string_view why) const {
    std::string message;
    for (const std::string& part : {m_node.where(), path()}) {
        if (!part.empty()) message.append(part).append(": ");
    }
    return message.append(why);
}

void ConfigReader::fail(std::string_view why) const { throw ConfigError(message(why)); }

void ConfigReader::expected(std::string_view what) const {
    std::string found = "no value";
    if (m_node.kind == ConfigNode::Kind::list) {
        found = "a list";
    } else if (m_node.kind == ConfigNode::Kind::map) {
        found = "a map";
    } else if (!isNull()) {
        const bool cut = m_node.text.size() > kLongestShownText;
        found =
            m_secret
                ? "other text"
                : detail::QuoteText(m_node.text.substr(0, kLongestShownText) + (cut ? "..." : ""));
    }
    fail(fmt::format("expected {}, but found {}", what, found));
}

bool ConfigReader::takesWarnings() const noexcept {
    return m_warnings && m_warnings->size() <= kMostConfigWarnings;
}

void ConfigReader::warn(std::string_view why) const {
    if (!takesWarnings()) return;
    const bool last = m_warnings->size() == kMostConfigWarnings;
    m_warnings->push_back(last ? "there are more warnings, which are left out" : message(why));
}

}  // namespace sylar
