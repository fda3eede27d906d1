#pragma once

#include <string_view>

#include "sylar/base/compiler.h"

/// Aborts with the condition and a backtrace on stderr, after flushing the log. It is checked
/// under NDEBUG too.
#define SYLAR_ASSERT(condition) SYLAR_ASSERT2(condition, "")

/// As `SYLAR_ASSERT`, with a message that converts to `std::string_view`.
#define SYLAR_ASSERT2(condition, message) \
    (SYLAR_LIKELY(condition)              \
         ? void()                         \
         : ::sylar::detail::FailAssertion(#condition, __FILE__, __LINE__, (message)))

namespace sylar::detail {

[[noreturn]] void FailAssertion(const char* condition, const char* file, int line,
                                std::string_view message) noexcept;

/// Sets what `FlushBeforeDying` calls. It must be safe in a signal handler, and end in bounded
/// time.
void SetDyingFlush(void (*flush)() noexcept) noexcept;

/// Writes out buffered log lines, because the process is about to die.
void FlushBeforeDying() noexcept;

}  // namespace sylar::detail
