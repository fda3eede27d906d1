// Internal. The lexical rules that HTTP's fields share. Nothing here depends on the locale.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "sylar/base/text.h"
#include "sylar/net/decimal.h"

namespace sylar::http::detail {

constexpr bool StartsWithIgnoreCase(std::string_view text, std::string_view prefix) noexcept {
    return EqualsIgnoreCase(text.substr(0, prefix.size()), prefix);
}

/// A set of bytes: the ASCII letters and digits, and some more.
class AlphanumericsAnd {
public:
    constexpr explicit AlphanumericsAnd(std::string_view more) noexcept {
        for (int c = 'a'; c <= 'z'; ++c) m_has[c] = m_has[c - 'a' + 'A'] = true;
        for (int c = '0'; c <= '9'; ++c) m_has[c] = true;
        for (const char c : more) m_has[static_cast<unsigned char>(c)] = true;
    }

    constexpr bool has(char c) const noexcept { return m_has[static_cast<unsigned char>(c)]; }

    constexpr bool hasAll(std::string_view text) const noexcept {
        bool all = true;  // With no branch, since the answer is nearly always yes.
        for (const char c : text) all &= has(c);
        return all;
    }

private:
    bool m_has[256]{};
};

inline constexpr AlphanumericsAnd kTokenBytes("!#$%&'*+-.^_`|~");

constexpr bool IsToken(std::string_view text) noexcept {
    return !text.empty() && kTokenBytes.hasAll(text);
}

/// Whether `text` can stand in a header line: it has no control character but tabs.
constexpr bool IsFieldText(std::string_view text) noexcept {
    return std::none_of(text.begin(), text.end(),
                        [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

constexpr bool IsBlank(char c) noexcept { return c == ' ' || c == '\t'; }

constexpr std::string_view TrimBlanks(std::string_view text) noexcept {
    return sylar::Trim(text, " \t");
}

/// Returns what comes before the first `separator`, and leaves what follows it in `text`.
constexpr std::string_view TakeUntil(std::string_view& text, char separator) noexcept {
    const std::string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
}

/// Whether the comma-separated `list` has `token`, in any letter case.
constexpr bool ListHas(std::string_view list, std::string_view token) noexcept {
    while (!list.empty()) {
        if (EqualsIgnoreCase(TrimBlanks(TakeUntil(list, ',')), token)) return true;
    }
    return false;
}

/// Reads the whole of `text` as a string, a bool or a number that fits T.
template <class T>
std::optional<T> ParseAs(std::string_view text) {
    if constexpr (std::is_same_v<T, std::string>) {
        return T(text);
    } else if constexpr (std::is_same_v<T, bool>) {
        if (ListHas("1,true,on,yes", text)) return true;
        if (ListHas("0,false,off,no", text)) return false;
        return std::nullopt;
    } else {
        return sylar::detail::ParseDecimal<T>(text);
    }
}

/// `text` in double quotes, with quotes, backslashes and all but printable ASCII as \xHH.
std::string Quoted(std::string_view text);

}  // namespace sylar::http::detail
