#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sylar/config/node.h"

namespace sylar {

/// A node on its way to becoming a value. It knows the key that led to it, so that every failure,
/// thrown as `ConfigError`, names the file, line and key. It must not outlive its parent.
/// It is for the `Decode` that it was passed to, and never parks.
class ConfigReader {
public:
    /// `warnings` may be null. A secret's text is kept out of messages.
    ConfigReader(const ConfigNode& node, std::string_view key, std::vector<std::string>* warnings,
                 bool secret = false) noexcept
        : m_node(node), m_key(key), m_warnings(warnings), m_secret(secret) {}

    /// A reader for one of `items()` or `entries()`.
    ConfigReader(const ConfigReader& parent, const ConfigNode& child, bool secret = false) noexcept
        : m_node(child),
          m_parent(&parent),
          m_warnings(parent.m_warnings),
          m_secret(secret || parent.m_secret) {}

    const ConfigNode& node() const noexcept { return m_node; }
    bool isNull() const noexcept { return m_node.kind == ConfigNode::Kind::null; }
    bool isSecret() const noexcept { return m_secret; }

    /// A list's items and a map's values. A key without a value has none.
    std::span<const ConfigNode> items() const;
    std::span<const ConfigNode> entries() const;

    /// A scalar's text. A key without a value gives "".
    const std::string& text() const;

    /// These read the forms that docs/config.md lists, within the limits given.
    bool boolean() const;
    int64_t integer(int64_t min, int64_t max) const;
    uint64_t unsignedInteger(uint64_t max) const;
    double real(double largest) const;

    /// A time such as "1.5s", counted in ticks. A bare number is a count of ticks already.
    double ticks(double secondsPerTick, bool whole) const;

    /// Which of `names` the scalar is, in any letter case.
    size_t choice(std::span<const std::string_view> names) const;

    [[noreturn]] void fail(std::string_view why) const;

    /// Fails with "expected `what`, but found" and what is there.
    [[noreturn]] void expected(std::string_view what) const;

    /// Adds a warning to the load's report.
    void warn(std::string_view why) const;

    /// Whether `warn` would record anything: a load keeps only so many warnings.
    bool takesWarnings() const noexcept;

private:
    std::string path() const;
    std::string message(std::string_view why) const;
    std::string_view word(std::string_view what) const;

    const ConfigNode& m_node;
    const ConfigReader* m_parent = nullptr;
    std::string_view m_key;
    std::vector<std::string>* m_warnings;
    bool m_secret;
};

namespace detail {

/// "unknown key", and which of `known` is spelt most like `name`.
std::string DescribeUnknownKey(std::string_view name, std::span<const std::string_view> known);

std::string FormatConfigReal(double number, bool isFloat);
std::string FormatConfigTicks(double ticks, double secondsPerTick);

}  // namespace detail
}  // namespace sylar
