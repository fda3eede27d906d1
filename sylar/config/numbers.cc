// How ConfigReader reads numbers, sizes and times. yaml-cpp's own conversions depend on the
// locale, take 8-bit integers for characters and read "010" as 8.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "sylar/base/text.h"
#include "sylar/config/reader.h"

namespace sylar {
namespace {

struct NumberUnit {
    std::string_view name;
    double size;
};

constexpr NumberUnit kSizeUnits[] = {
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
// To some these count in thousands, and to others in 1024s.
constexpr NumberUnit kAmbiguousUnits[] = {{"K", 0},  {"M", 0},  {"G", 0},
                                          {"KB", 0}, {"MB", 0}, {"GB", 0}};
constexpr NumberUnit kTimeUnits[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                     {"min", 60},  {"m", 60},    {"h", 3600},  {"d", 86400}};

// Removes a unit from the end of `text` and returns its size.
std::optional<double> TakeUnit(std::string_view& text, std::span<const NumberUnit> units) {
    for (const auto& [name, size] : units) {
        if (text.size() <= name.size()) continue;
        if (!EqualsIgnoreCase(text.substr(text.size() - name.size()), name)) continue;
        text = Trim(text.substr(0, text.size() - name.size()));
        return size;
    }
    return std::nullopt;
}

// Reads all of `text`, in which underscores may group the digits.
template <class Number, class... Base>
std::optional<Number> ParseAll(std::string_view text, Base... base) {
    if (text.starts_with('_')) return std::nullopt;
    std::string digits(text);
    std::erase(digits, '_');
    Number number{};
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, number, base...);
    return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

bool TakeMinus(std::string_view& text) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    return negative;
}

std::optional<double> ParseReal(std::string_view text) {
    const bool negative = TakeMinus(text);
    if (EqualsIgnoreCase(text, ".inf")) text.remove_prefix(1);
    const auto number = ParseAll<double>(text);
    if (!number || std::isnan(*number) || std::signbit(*number)) return std::nullopt;
    return negative ? -*number : *number;
}

// Beyond this a double no longer holds every whole number.
constexpr double kLargestExactReal = 0x1p53;

std::optional<uint64_t> ParseMagnitude(const ConfigReader& reader, std::string_view text) {
    const std::string prefix = ToLower(text.substr(0, 2));
    for (const auto& [name, base] : {std::pair("0x", 16), {"0o", 8}, {"0b", 2}}) {
        if (prefix == name) return ParseAll<uint64_t>(text.substr(2), base);
    }
    if (const auto number = ParseAll<uint64_t>(text)) {
        if (text.starts_with('0') && *number > 7) {
            reader.expected("a number without a leading 0 (octal is written 0o644)");
        }
        return number;
    }
    const std::optional<double> unit = TakeUnit(text, kSizeUnits);
    if (std::string_view count = text; TakeUnit(count, kAmbiguousUnits) && ParseReal(count)) {
        reader.expected("a whole number, or a size in KiB, MiB or GiB");
    }
    // "2.000" is two thousand in much of the world.
    if (!unit && text.size() > 4 && text.rfind('.') == text.size() - 4 && text.ends_with("000")) {
        return std::nullopt;
    }
    const double scaled = ParseReal(text).value_or(-1) * unit.value_or(1);
    if (scaled < 0 || scaled >= kLargestExactReal || scaled != std::floor(scaled)) return {};
    return static_cast<uint64_t>(scaled);
}

}  // namespace

int64_t ConfigReader::integer(int64_t min, int64_t max) const {
    std::string_view digits = word("a whole number");
    const bool negative = TakeMinus(digits);
    const auto magnitude = ParseMagnitude(*this, digits);
    const uint64_t limit = negative ? 0 - static_cast<uint64_t>(min) : max;
    if (!magnitude || *magnitude > limit) {
        expected(fmt::format("a whole number from {} to {}", min, max));
    }
    return static_cast<int64_t>(negative ? 0 - *magnitude : *magnitude);
}

uint64_t ConfigReader::unsignedInteger(uint64_t max) const {
    std::string_view digits = word("a whole number");
    const uint64_t limit = TakeMinus(digits) ? 0 : max;
    const auto magnitude = ParseMagnitude(*this, digits);
    if (!magnitude || *magnitude > limit) expected(fmt::format("a whole number from 0 to {}", max));
    return *magnitude;
}

double ConfigReader::real(double largest) const {
    constexpr std::string_view kWhat = "a number such as 1234.5";
    const auto number = ParseReal(word(kWhat));
    if (!number) expected(kWhat);
    if (std::isfinite(*number) && std::abs(*number) > largest) {
        expected(fmt::format("a number no larger than {:g}", largest));
    }
    return *number;
}

double ConfigReader::ticks(double secondsPerTick, bool whole) const {
    constexpr std::string_view kWhat = "a time such as 250ms, 5s, 2min or 1h";
    std::string_view digits = word(kWhat);
    const double unit = TakeUnit(digits, kTimeUnits).value_or(secondsPerTick);
    const auto number = ParseReal(digits);
    if (!number || !std::isfinite(*number)) expected(kWhat);
    const double count = *number * (unit / secondsPerTick);
    if (!whole) return count;
    if (std::abs(count - std::round(count)) > std::abs(count) * 1e-14) {
        expected(fmt::format("a multiple of {}", detail::FormatConfigTicks(1, secondsPerTick)));
    }
    return std::round(count);
}

std::string detail::FormatConfigReal(double number, bool isFloat) {
    if (std::isinf(number)) return number < 0 ? "-.inf" : ".inf";
    return isFloat ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
}

std::string detail::FormatConfigTicks(double ticks, double secondsPerTick) {
    for (const auto& [name, size] : kTimeUnits) {
        if (size == secondsPerTick) return fmt::format("{}{}", ticks, name);
    }
    return fmt::format("{}s", ticks * secondsPerTick);
}

}  // namespace sylar
