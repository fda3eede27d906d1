#include "sylar/base/backtrace.h"

#define BOOST_STACKTRACE_USE_BACKTRACE
#include <fmt/core.h>
#include <boost/stacktrace.hpp>

#include <algorithm>
#include <vector>

namespace sylar {

size_t detail::CaptureBacktrace(std::span<const void*> frames, size_t skip) noexcept {
    if (frames.empty()) return 0;
    boost::stacktrace::safe_dump_to(skip + 1, frames.data(), frames.size_bytes());
    return std::find(frames.begin(), frames.end(), nullptr) - frames.begin();
}

std::string detail::SymbolizeBacktrace(std::span<const void* const> frames,
                                       std::string_view prefix) {
    std::string text;
    for (size_t i = 0; i < frames.size(); ++i) {
        // A return address may belong to the line, or the function, after the call.
        const boost::stacktrace::frame call(static_cast<const char*>(frames[i]) - 1);
        text += fmt::format("{}#{} {}\n", prefix, i, to_string(call));
    }
    return text;
}

std::string BacktraceToString(int size, int skip, std::string_view prefix) {
    std::vector<const void*> frames(std::max(size, 0) + 1);
    frames.resize(detail::CaptureBacktrace(frames, std::max(skip, 0)));
    return detail::SymbolizeBacktrace(frames, prefix);
}

}  // namespace sylar
