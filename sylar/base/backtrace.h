#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace sylar {

/// The caller's stack as text, one frame a line, each after `prefix`. It leaves out the innermost
/// `skip` frames, of which this function is the first. Any thread may call it.
std::string BacktraceToString(int size = 64, int skip = 2, std::string_view prefix = "");

namespace detail {

/// Stores the caller's return addresses, innermost first, and returns how many there are.
size_t CaptureBacktrace(std::span<const void*> frames, size_t skip = 0) noexcept;

/// Function names and source lines for captured addresses, one frame a line.
std::string SymbolizeBacktrace(std::span<const void* const> frames, std::string_view prefix);

}  // namespace detail
}  // namespace sylar
