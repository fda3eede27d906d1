// Internal. Logs a fiber that holds its worker for longer than `fiber.watchdog_ms`.
//
// Its thread exists only once that key is set. When a patrol finds every worker asleep it goes
// dormant, with no timeout. Both sides write before they read, as in inbox.h:
//
//   watchdog                    worker
//   g_watchdogDormant = 1       m_sleeping = false
//   read each m_sleeping        read g_watchdogDormant
#pragma once

#include <atomic>
#include <cstdint>

namespace sylar::detail {

extern std::atomic<uint32_t> g_watchdogDormant;

/// Starts or wakes the watchdog, if it is switched on. Any thread may call it.
void RouseWatchdog() noexcept;

inline void NoteWorkerAwake() noexcept {
    if (g_watchdogDormant.load() != 0) RouseWatchdog();
}

}  // namespace sylar::detail
