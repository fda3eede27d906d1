// Small helpers for ASCII text. They ignore the locale, and any thread may call them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace sylar {

constexpr char ToLower(char c) noexcept {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string ToLower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = ToLower(c);
    return lower;
}

constexpr bool EqualsIgnoreCase(std::string_view a, std::string_view b) noexcept {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return ToLower(x) == ToLower(y); });
}

/// `text` without any of the characters of `blanks` at either end.
constexpr std::string_view Trim(std::string_view text,
                                std::string_view blanks = " \t\r\n") noexcept {
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return text.substr(text.size());
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

}  // namespace sylar
