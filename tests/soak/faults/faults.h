// Makes system calls fail as the kernel may. It is a shared library so that it lies beneath the
// hooks and the sanitizers, just above libc. What io_uring does by itself does not pass through it.
#pragma once

#include <atomic>
#include <cstdint>

namespace soak {

struct Fault {
    /// It strikes one call in this many, or none with 0. Any thread may change it.
    std::atomic<uint32_t> oneIn{0};
    std::atomic<uint64_t> strikes{0};
};

struct Faults {
    Fault interrupted;  ///< EINTR, from the calls that wait and from sendfile.
    Fault noMemory;     ///< ENOMEM, from accepting, reading, writing and watching.
    Fault shortWrite;   ///< A write takes only a part, although there is room.
    std::atomic<uint64_t> dice{0};
};

Faults& InjectedFaults();

}  // namespace soak
