// What the fuzzers share.
#pragma once

#include <cstdlib>

#include "tests/http/memory_transport.h"

namespace sylar::test {

inline void Require(bool condition) {
    if (!condition) std::abort();
}

/// Cuts a stream into pieces of 1 to 13 bytes, in a way that depends on `seed`.
inline MemoryTransport::Cut SmallPieces(size_t seed) {
    return [seed]() mutable { return 1 + seed++ % 13; };
}

}  // namespace sylar::test
