// Internal. Keeps text that came from outside from passing for a line or a field of its own.
#pragma once

#include <string>
#include <string_view>

#include "sylar/log/scratch.h"

namespace sylar::detail {

/// The length of the well-formed multi-byte character that starts `text`, or 0.
size_t Utf8Length(std::string_view text);

/// Appends `text` with a tab after each line break inside it, and with the bytes of control
/// characters other than tabs and line breaks spelt as `\x1b`.
void AppendLogText(LogText& out, std::string_view text);

/// Appends `text` as the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
void AppendJsonText(LogText& out, std::string_view text);

/// True only if the two above would append `text` as it is.
bool IsPlainLogText(std::string_view text) noexcept;
bool IsPlainJsonText(std::string_view text) noexcept;

/// `text` in double quotes, which both JSON and YAML read back.
std::string QuoteText(std::string_view text);

}  // namespace sylar::detail
