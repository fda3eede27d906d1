#include "tests/support/paths.h"

namespace sylar::test {

std::string BinPath(const std::string& name) { return SYLAR_BIN_DIR "/" + name; }

std::string SourcePath(const std::string& relative) { return SYLAR_SOURCE_DIR "/" + relative; }

}  // namespace sylar::test
