// Elsewhere a guard is a mapping of its own, mappings have no fixed limit, and huge pages are used
// only for ranges that have been touched throughout.
#include <cstdint>

#include "sylar/fiber/stack_guard.h"

namespace sylar::detail {

bool InstallLightGuard(char* /*start*/, size_t /*size*/) noexcept { return false; }

size_t MappingLimit() noexcept { return INT32_MAX; }

void AvoidHugePages(char* /*start*/, size_t /*size*/) noexcept {}

}  // namespace sylar::detail
