#include "sylar/scheduler/watchdog.h"
namespace sylar::detail {
std::atomic<uint32_t> g_watchdogDormant{0};
void RouseWatchdog() noexcept {}
}  // namespace sylar::detail
