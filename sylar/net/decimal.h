// Internal. Numbers as protocols write them: no blanks, no plus sign and no locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace sylar::detail {

/// The number that all of `text` spells, if it fits.
template <class Number>
std::optional<Number> ParseDecimal(std::string_view text) {
    Number value{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace sylar::detail
