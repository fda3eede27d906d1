#include "sylar/base/backtrace.h"

#include SYLAR_BACKTRACE_HEADER
#include <dlfcn.h>
#include <fmt/format.h>
#include <unwind.h>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <vector>

namespace sylar {
namespace {

void IgnoreBacktraceError(void*, const char*, int) {}

// One for the process: it holds the program's line tables, and libbacktrace never frees it.
backtrace_state* SymbolTables() {
    static backtrace_state* const state =
        backtrace_create_state(nullptr, /*threaded=*/1, IgnoreBacktraceError, nullptr);
    return state;
}

std::string DescribeCode(const void* code) {
    struct Place {
        const char* symbol = nullptr;
        std::string source;
    } place;
    const auto onSymbol = [](void* found, uintptr_t, const char* symbol, uintptr_t, uintptr_t) {
        static_cast<Place*>(found)->symbol = symbol;
    };
    // Called for each inlined function, innermost first. The last is the one with the symbol.
    const auto onLine = [](void* found, uintptr_t, const char* file, int line, const char*) {
        if (file) static_cast<Place*>(found)->source = fmt::format(" at {}:{}", file, line);
        return 0;
    };
    const auto address = reinterpret_cast<uintptr_t>(code);
    backtrace_syminfo(SymbolTables(), address, onSymbol, IgnoreBacktraceError, &place);
    backtrace_pcinfo(SymbolTables(), address, onLine, IgnoreBacktraceError, &place);
    // A stripped library, or one that was loaded after the tables were read.
    if (Dl_info library{}; place.source.empty() && dladdr(code, &library) != 0) {
        place.source = fmt::format(" in {}", library.dli_fname);
        if (!place.symbol) place.symbol = library.dli_sname;
    }
    return (place.symbol ? boost::core::demangle(place.symbol) : fmt::format("{}", code)) +
           place.source;
}

}  // namespace

[[gnu::noinline]] size_t detail::CaptureBacktrace(std::span<const void*> frames,
                                                  size_t skip) noexcept {
    struct Walk {
        std::span<const void*> frames;
        size_t skip;
        size_t count = 0;
    } walk{frames, skip + 1};
    const auto onFrame = [](_Unwind_Context* frame, void* argument) {
        Walk& walk = *static_cast<Walk*>(argument);
        const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
        if (!address || walk.count == walk.frames.size()) return _URC_END_OF_STACK;
        if (walk.skip > 0) {
            --walk.skip;
        } else {
            walk.frames[walk.count++] = address;
        }
        return _URC_NO_REASON;
    };
    _Unwind_Backtrace(onFrame, &walk);
    return walk.count;
}

std::string detail::SymbolizeBacktrace(std::span<const void* const> frames,
                                       std::string_view prefix) {
    std::string text;
    for (size_t i = 0; i < frames.size(); ++i) {
        // A return address may belong to the line, or the function, after the call.
        const char* call = static_cast<const char*>(frames[i]) - 1;
        text += fmt::format("{}#{} {}\n", prefix, i, DescribeCode(call));
    }
    return text;
}

std::string BacktraceToString(int size, int skip, std::string_view prefix) {
    std::vector<const void*> frames(std::max(size, 0));
    frames.resize(detail::CaptureBacktrace(frames, std::max(skip, 0)));
    return detail::SymbolizeBacktrace(frames, prefix);
}

}  // namespace sylar
