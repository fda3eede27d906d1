#pragma once

#include <string>

namespace sylar::test {

/// The path of a command, sample, helper program or module ("NAME.so") of this build.
std::string BinPath(const std::string& name);

/// The path of a file or folder of the checkout, such as "conf".
std::string SourcePath(const std::string& relative);

}  // namespace sylar::test
