// Internal.
#pragma once

#include <stdexcept>
#include <string>

#include "sylar/base/exception_text.h"

namespace sylar::detail {

/// Runs `work`. Whatever that throws becomes a `std::runtime_error` that starts with `subject`.
template <class Work>
auto Concerning(const std::string& subject, Work work) try {
    return work();
} catch (const std::exception& error) {
    throw std::runtime_error(subject + ": " + error.what());
} catch (...) {
    throw std::runtime_error(subject + ": it threw " + DescribeException());
}

}  // namespace sylar::detail
