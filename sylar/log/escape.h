// Internal. Keeps text that came from outside from passing for a line or a field of its own.
#pragma once

#include <string>
#include <string_view>

#include "sylar/log/event.h"
#include "sylar/log/scratch.h"

namespace sylar::detail {

/// The length of the well-formed multi-byte character that starts `text`, or 0.
size_t Utf8Length(std::string_view text);

/// What becomes of tabs and line breaks. A line break that is kept inside a text gets a tab after
/// it.
enum class LogBlanks : bool { escape, keep };

/// Appends `text` with the bytes of control characters spelt as `\x1b`.
void AppendLogText(LogText& out, std::string_view text, LogBlanks blanks);

/// Appends `text` as the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
void AppendJsonText(LogText& out, std::string_view text);

/// True only if the two above would append the message and each name as they are.
bool IsPlainAsLogText(const LogRecord& record) noexcept;
bool IsPlainAsJson(const LogRecord& record) noexcept;

/// `text` in double quotes, which both JSON and YAML read back.
std::string QuoteText(std::string_view text);

}  // namespace sylar::detail
