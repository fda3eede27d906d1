// Internal. What `--settings` and /config show.
#pragma once

#include <string>

namespace sylar::detail {

/// Every setting as YAML, with its description and default in comments. It hides what is marked as
/// secret, what is named like a password, key or token, and connection strings that hold one.
std::string DescribeSettings();

}  // namespace sylar::detail
