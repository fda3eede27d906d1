#pragma once

#include <cstdlib>
#include <iostream>
#include <string>

#include "sylar/inspection.h"

namespace soak {

/// What has not happened after this long never will.
constexpr std::chrono::seconds kHangLimit{90};

/// Ends the run at once, from any thread, while everything is as it was.
[[noreturn]] inline void Fail(const std::string& what) {
    std::cerr << "FAILED: " + what + "\n";
    std::_Exit(EXIT_FAILURE);
}

[[noreturn]] inline void Hang(const std::string& what) { Fail(what + "\n" + sylar::DumpFibers(5)); }

inline void Require(bool condition, const std::string& otherwise) {
    if (!condition) Fail(otherwise);
}

}  // namespace soak
