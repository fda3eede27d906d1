// Internal. Makes the pages below a stack inaccessible.
#pragma once

#include <cstddef>

namespace sylar::detail {

/// Guards pages inside their mapping, at no cost in mappings. False where the kernel cannot.
bool InstallLightGuard(char* start, size_t size) noexcept;

/// How many mappings a process may have.
size_t MappingLimit() noexcept;

/// Keeps huge pages out of a range of which only a few small pages will be touched.
void AvoidHugePages(char* start, size_t size) noexcept;

}  // namespace sylar::detail
