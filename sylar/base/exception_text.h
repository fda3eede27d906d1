// Internal.
#pragma once

#include <exception>
#include <string>

namespace sylar::detail {

/// The exception's type, followed by its message if it has one: "std::logic_error: too late".
std::string DescribeException(const std::exception_ptr& exception = std::current_exception());

}  // namespace sylar::detail
