// Internal. The register of running workers, which dumps read and the watchdog patrols.
//
// The watchdog's thread exists only once `fiber.watchdog_ms` is set. When a patrol finds every
// worker asleep it goes dormant, with no timeout:
//
//   watchdog                    worker
//   g_watchdogDormant = 1       m_sleeping = false
//   read each m_sleeping        read g_watchdogDormant
#pragma once

#include <atomic>
#include <cstdint>

namespace sylar::detail {

class Worker;

extern std::atomic<uint32_t> g_watchdogDormant;

void RouseWatchdog() noexcept;

inline void NoteWorkerAwake() noexcept {
    if (g_watchdogDormant.load() != 0) RouseWatchdog();
}

/// Keeps the calling thread's worker in the register for its scope.
class WatchedWorker {
public:
    explicit WatchedWorker(Worker&) {}
};

}  // namespace sylar::detail
