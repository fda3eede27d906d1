#include "sylar/base/assertion.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "sylar/base/backtrace.h"
#include "sylar/base/identity.h"

namespace sylar::detail {
namespace {

std::atomic<void (*)() noexcept> g_dyingFlush{nullptr};

}  // namespace

void SetDyingFlush(void (*flush)() noexcept) noexcept { g_dyingFlush = flush; }

void FlushBeforeDying() noexcept {
    if (const auto flush = g_dyingFlush.load()) flush();
}

void FailAssertion(const char* condition, const char* file, int line,
                   std::string_view message) noexcept {
    const ThreadBlockingScope blocking;
    FlushBeforeDying();
    const std::string report =
        fmt::format("{}:{}: assertion failed: {}{}{}\n{}", file, line, condition,
                    message.empty() ? "" : ": ", message, BacktraceToString(64, 2, "    "));
    std::fputs(report.c_str(), stderr);
    std::abort();
}

}  // namespace sylar::detail
